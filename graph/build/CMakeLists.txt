target_sources(barge_graph PRIVATE builder.c collapse.c directory.c distribute.c edge_store.c from_rows.c keys.c
    numbering.c places.c rebuild.c rows.c)
