barge_add_layer(barge_algorithms ABOVE barge_graph MODULES harmonic push queries pagerank paths spectral strong)
target_sources(barge_algorithms PRIVATE cdlp.c kcore.c lcc.c wcc.c)
