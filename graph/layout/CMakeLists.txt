target_sources(barge_graph PRIVATE adjacency.c borrow.c cover.c cycles.c edge_runs.c ghosts.c gpu_layout.c layouts.c
    lend.c neighborhoods.c strips.c tiles.c transpose.c)
barge_add_kernels(barge_graph gpu_kernels)
