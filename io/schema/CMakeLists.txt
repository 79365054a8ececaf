target_sources(barge_io PRIVATE choose_edges.c choose_vertices.c column_names.c ends.c filters.c id_rules.c ids.c profile.c
    refusal.c sample.c shapes.c weights.c)
