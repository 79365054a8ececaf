target_sources(barge_graph PRIVATE adopt.c builder.c collapse.c csr.c destroy.c directory.c distribute.c edge_store.c
    from_csr.c id_table.c keys.c numbering.c rebuild.c)
