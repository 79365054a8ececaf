target_sources(barge_core PRIVATE collect.c letters.c remote.c remote_serve.c)
