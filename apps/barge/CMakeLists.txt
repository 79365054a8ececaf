# The tests link these with the GPU simulator too.
add_library(barge_command_objects OBJECT algorithms.c centrality.c convert.c generate.c groups.c info.c main.c models.c partition.c)
barge_configure(barge_command_objects)
target_link_libraries(barge_command_objects PRIVATE barge_pagerank_cli OpenMP::OpenMP_C)

barge_add_command(barge $<TARGET_OBJECTS:barge_command_objects>)
target_link_libraries(barge_command PRIVATE barge_pagerank_cli)
