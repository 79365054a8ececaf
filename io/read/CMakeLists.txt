target_sources(barge_io PRIVATE declared_vertices.c edge_files.c formats.c inputs.c partition_file.c
    read.c vertex_table.c)
