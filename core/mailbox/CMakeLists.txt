target_sources(barge_core PRIVATE mailbox.c mailbox_deliver.c mailbox_round.c)
