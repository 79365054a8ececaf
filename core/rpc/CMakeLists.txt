target_sources(barge_core PRIVATE collect.c dispatch.c remote.c remote_serve.c)
