target_sources(barge_graph PRIVATE fingerprint.c gpu_sweeper.c sweep.c sweeper.c)
barge_add_kernels(barge_graph totals_kernels)
