target_sources(barge_core PRIVATE agree.c exchange.c gather.c halo.c texts.c transfer.c)
