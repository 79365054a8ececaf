target_sources(barge_io PRIVATE file_names.c hide_seeds.c output.c output_parts.c output_target.c output_write.c
    parquet_output.c permissions.c report.c report_facts.c score_key.c table.c table_draft.c table_names.c table_order.c table_parquet.c
    table_text.c)

# report.c includes the page as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report.html)
file(READ report.html page HEX)
string(REGEX REPLACE ".." "0x\\0," page "${page}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/report_html.inc CONTENT "${page}\n")
target_include_directories(barge_io PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
