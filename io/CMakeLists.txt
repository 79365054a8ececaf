barge_add_layer(barge_io ABOVE barge_graph SOURCES
    src/byte_source.c src/edge_parser.c src/edge_row.c src/integer_text.c src/number_text.cpp src/output.c src/output_write.c
    src/preamble.c src/read.c src/read_ranges.c src/read_stream.c src/score_key.c src/scores.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_sources(barge_io PRIVATE src/edge_kernels_avx2.c src/edge_kernels_avx512.c)
endif()
if(BARGE_HAS_GZIP)
    target_sources(barge_io PRIVATE src/gzip.c)
    target_include_directories(barge_io SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
else()
    target_sources(barge_io PRIVATE src/gzip_absent.c)
endif()
