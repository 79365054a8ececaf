barge_add_layer(barge_graph ABOVE barge_core MODULES base ids layout build engine partition)
