target_sources(barge_core PRIVATE deliver.c mailbox.c round.c)
