target_sources(barge_io PRIVATE sink.c)
