barge_add_layer(barge_io ABOVE barge_graph MODULES source columns write stored schema sink text read)
