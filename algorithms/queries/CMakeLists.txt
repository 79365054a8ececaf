target_sources(barge_algorithms PRIVATE alone.c batch.c lane_set.c lanes.c local.c queries.c shared_step.c
    step_in_place.c top.c)
