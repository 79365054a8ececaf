barge_add_layer(barge_graph ABOVE barge_core SOURCES
    src/adjacency.c src/collapse.c src/directory.c src/edge_runs.c src/name_table.c src/names.c src/route.c src/lookup.c src/program.c src/builder.c src/distribute.c src/edge_store.c src/graph.c src/id_table.c src/keys.c src/numbering.c src/rows.c
    src/sweep.c src/tiles.c)
