barge_add_layer(barge_pagerank ABOVE barge_graph SOURCES correction.c mixing.c pagerank.c problem.c saving.c start.c step.c)
barge_add_command(pagerank main.c)
