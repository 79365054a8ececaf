target_sources(barge_graph PRIVATE id_table.c lookup.c name_table.c names.c route.c)
