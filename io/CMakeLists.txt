barge_add_layer(barge_io ABOVE barge_graph SOURCES
    src/binary.c src/byte_source.c src/checkpoint_file.c src/columns.c src/edge_kernels_plain.c src/fields.c
    src/formats.c src/head.c src/header.c src/inputs.c src/list_rows.c src/messages.c src/number_text.cpp
    src/output.c src/output_parts.c src/output_write.c src/partition_file.c src/read.c src/read_ranges.c
    src/read_stream.c src/reader.c src/row_parser.c src/sample.c src/score_key.c src/scores.c src/size_lines.c
    src/stored_read.c src/stored_write.c src/table_rows.c src/text_buffer.c src/vertex_table.c src/weights.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_sources(barge_io PRIVATE src/edge_kernels_avx2.c src/edge_kernels_avx512.c)
endif()
if(BARGE_HAS_GZIP)
    target_sources(barge_io PRIVATE src/gzip.c)
    target_include_directories(barge_io SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
else()
    target_sources(barge_io PRIVATE src/gzip_absent.c)
endif()
if(LibArchive_FOUND)
    target_sources(barge_io PRIVATE src/unpacker.c)
    target_include_directories(barge_io SYSTEM PRIVATE ${LibArchive_INCLUDE_DIRS})
else()
    target_sources(barge_io PRIVATE src/unpacker_absent.c)
endif()
