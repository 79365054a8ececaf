target_sources(barge_graph PRIVATE adopt.c boundary.c builder.c collapse.c csr.c destroy.c distribute.c edge_store.c
    fresh_array.c from_csr.c id_table.c keys.c name_ids.c numbering.c pages.c rebuild.c shipment.c slabs.c survey.c upload.c)
