barge_add_layer(barge_graph ABOVE barge_core MODULES base ids layout build sweep union_find engine fixed_point partition)
