barge_add_layer(barge_algorithms ABOVE barge_graph MODULES pagerank)
target_sources(barge_algorithms PRIVATE bfs.c cdlp.c lcc.c sssp.c wcc.c)
