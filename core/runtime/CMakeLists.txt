target_sources(barge_core PRIVATE context.c host.c memory.c team.c team_size.c ticker.c usage.c)
