barge_add_layer(barge_pagerank ABOVE barge_graph SOURCES
    correction.c mixing.c pagerank.c passes_cpu.c patches.c peel.c problem.c relax.c saving.c start.c step.c)
barge_add_kernels(barge_pagerank passes_gpu)
barge_add_command(pagerank main.c)
