target_sources(barge_io PRIVATE output.c output_parts.c output_write.c score_key.c scores.c)
