barge_add_layer(barge_algorithms ABOVE barge_graph SOURCES bfs.c cdlp.c lcc.c sssp.c wcc.c)
