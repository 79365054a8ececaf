target_sources(barge_algorithms PRIVATE coloring.c contract.c giant.c scc.c tarjan.c trimming.c)
