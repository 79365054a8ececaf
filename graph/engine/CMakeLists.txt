target_sources(barge_graph PRIVATE anderson.c arrays.c boundary.c checkpointer.c edges.c frontier.c growing_array.c
    neighbors.c prioritized.c program.c program_checkpoint.c pull.c push.c radix_queue.c schedule.c search.c sweep_step.c
    tally.c)
barge_add_kernels(barge_graph row_kernels)
