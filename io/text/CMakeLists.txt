target_sources(barge_io PRIVATE adjacency.c delimiter.c edge_kernels_plain.c fields.c foreign.c head.c header.c
    matrix.c preamble.c read_ranges.c read_stream.c reader.c recognise.c row_parser.c sample.c size_lines.c table.c
    table_rows.c text_buffer.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_sources(barge_io PRIVATE edge_kernels_avx2.c edge_kernels_avx512.c plain_rows.c short_rows_avx2.c)
endif()
