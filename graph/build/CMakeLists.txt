target_sources(barge_graph PRIVATE builder.c collapse.c csr.c destroy.c directory.c distribute.c edge_store.c from_csr.c
    keys.c numbering.c places.c rebuild.c)
