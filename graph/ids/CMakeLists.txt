target_sources(barge_graph PRIVATE deliver.c lookup.c name_table.c names.c nearest.c places.c route.c)
