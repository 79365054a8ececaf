target_sources(barge_algorithms PRIVATE push.c)
