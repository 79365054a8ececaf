barge_add_layer(barge_core MODULES util runtime comm mailbox rpc gpu)
