target_sources(barge_graph PRIVATE against.c arnoldi.c mixing.c passes_cpu.c schur.c workspace.c)
barge_add_kernels(barge_graph passes_gpu)
