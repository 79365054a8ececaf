barge_add_layer(barge_io ABOVE barge_graph MODULES source write stored schema sink text read)
