target_sources(barge_graph PRIVATE lookup.c name_table.c names.c places.c route.c)
