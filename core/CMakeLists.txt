barge_add_layer(barge_core MODULES util runtime comm sort mailbox rpc gpu startup)
target_compile_definitions(barge_core PRIVATE BARGE_IN_CORE)
