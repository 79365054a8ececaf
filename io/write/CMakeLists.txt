target_sources(barge_io PRIVATE file_names.c hide_seeds.c output.c output_parts.c output_target.c output_write.c
    parquet_output.c permissions.c score_key.c table.c table_draft.c table_names.c table_order.c table_parquet.c
    table_text.c)
