target_sources(barge_graph PRIVATE graph.c)
