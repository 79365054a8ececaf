barge_add_layer(barge_core MODULES util runtime comm sort mailbox rpc gpu)
