target_sources(barge_io PRIVATE declared_vertices.c edge_files.c formats.c frames.c inputs.c inspect.c parquet_files.c
    partition_file.c query_file.c read.c restrict.c typed_plan.c typed_rows.c vertex_lists.c vertex_table.c)
