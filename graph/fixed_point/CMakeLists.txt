target_sources(barge_graph PRIVATE against.c arnoldi.c basis.c elimination.c mixing.c operator.c passes_cpu.c schur.c workspace.c zoom.c)
barge_add_kernels(barge_graph passes_gpu)
