target_sources(barge_algorithms PRIVATE exact.c harmonic.c hyperball.c programs_cpu.c)
barge_add_kernels(barge_algorithms programs_gpu)
