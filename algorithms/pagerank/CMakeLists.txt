target_sources(barge_algorithms PRIVATE correction.c mixing.c pagerank.c passes_cpu.c patches.c peel.c problem.c
    relax.c saving.c start.c step.c)
barge_add_kernels(barge_algorithms passes_gpu)
