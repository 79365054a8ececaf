barge_add_layer(barge_algorithms ABOVE barge_graph MODULES push queries pagerank paths)
target_sources(barge_algorithms PRIVATE cdlp.c lcc.c wcc.c)
