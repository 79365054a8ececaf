target_sources(barge_io PRIVATE columns.c edge_kernels_plain.c fields.c formats.c head.c header.c list_rows.c
    messages.c read_ranges.c read_stream.c reader.c row_parser.c sample.c size_lines.c table_rows.c text_buffer.c
    weights.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_sources(barge_io PRIVATE edge_kernels_avx2.c edge_kernels_avx512.c)
endif()
