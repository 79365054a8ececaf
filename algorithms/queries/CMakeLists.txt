target_sources(barge_algorithms PRIVATE alone.c batch.c lane_passes_cpu.c lane_rows.c lane_seeds.c lane_set.c lane_steps.c
    lanes.c local.c queries.c relaxation.c step_in_place.c top.c)
barge_add_kernels(barge_algorithms lane_passes_gpu)
