barge_add_command(barge algorithms.c convert.c generate.c info.c main.c models.c partition.c)
target_link_libraries(barge_command PRIVATE barge_pagerank_cli OpenMP::OpenMP_C)
