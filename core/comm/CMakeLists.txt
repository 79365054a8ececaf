target_sources(barge_core PRIVATE agree.c exchange.c gather.c halo.c sort_across.c texts.c transfer.c)
