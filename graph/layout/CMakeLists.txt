target_sources(barge_graph PRIVATE adjacency.c csr.c cycles.c degrees.c edge_runs.c gaps.c ghost_index.c ghosts.c
    gpu_bins.c gpu_building.c gpu_layout.c
    layouts.c mirror_cover.c mirror_plan.c mirror_tiles.c neighborhoods.c reversed.c span_starts.c span_tally.c
    strips.c tiles.c transpose.c validate.c)
barge_add_kernels(barge_graph gpu_kernels)
