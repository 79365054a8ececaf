target_sources(barge_algorithms PRIVATE exact.c harmonic.c hyperball.c)
