target_sources(barge_algorithms PRIVATE balance.c controller.c correction.c distribution.c edge_weights.c explain.c gauss_seidel.c
    local.c pagerank.c passes_cpu.c problem.c saving.c start.c step.c topological.c topological_order.c)
barge_add_kernels(barge_algorithms passes_gpu)
