target_sources(barge_core PRIVATE agree.c async.c exchange.c gather.c grid.c halo.c halo_relay.c heartbeat.c reduce.c skip.c
    state.c texts.c transfer.c)
