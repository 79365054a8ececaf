target_sources(barge_io PRIVATE batches.c chunk.c export.c results.c types.c)
