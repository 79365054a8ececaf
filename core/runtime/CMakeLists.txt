target_sources(barge_core PRIVATE context.c host.c memory.c run.c ticker.c watch.c)
