target_sources(barge_io PRIVATE binary.c checkpoint_file.c stored_read.c stored_write.c)
