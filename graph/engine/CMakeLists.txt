target_sources(barge_graph PRIVATE anderson.c fingerprint.c gpu_sweeper.c program.c program_memory.c search.c search_buckets.c
    search_levels.c sets.c sweep.c sweeper.c)
barge_add_kernels(barge_graph engine_kernels)
