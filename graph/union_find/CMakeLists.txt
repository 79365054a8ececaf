target_sources(barge_graph PRIVATE union_find.c)
