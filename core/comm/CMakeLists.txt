target_sources(barge_core PRIVATE agree.c async.c exchange.c gather.c halo.c heartbeat.c state.c texts.c transfer.c)
