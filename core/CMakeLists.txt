barge_add_layer(barge_core SOURCES
    src/agree.c src/integer_text.c src/sort_texts.c src/texts.c src/collect.c src/letters.c src/remote.c src/remote_serve.c src/run.c src/context.c src/exchange.c src/gather.c src/halo.c src/host.c src/mailbox.c src/mailbox_deliver.c
    src/mailbox_round.c src/memory.c src/sort.c src/sort_across.c src/transfer.c)
