target_sources(barge_io PRIVATE inputs.c partition_file.c read.c vertex_table.c)
