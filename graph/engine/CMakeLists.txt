target_sources(barge_graph PRIVATE gpu_sweeper.c program.c program_memory.c search.c search_buckets.c search_levels.c
    sets.c sweep.c sweeper.c)
