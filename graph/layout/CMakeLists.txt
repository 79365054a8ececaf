target_sources(barge_graph PRIVATE adjacency.c csr.c cycles.c edge_runs.c ghosts.c gpu_layout.c layouts.c mirror_cover.c
    mirror_plan.c mirror_tiles.c neighborhoods.c span_tally.c strips.c tiles.c transpose.c)
barge_add_kernels(barge_graph gpu_kernels)
