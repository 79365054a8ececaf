barge_add_layer(barge_core SOURCES
    src/agree.c src/collect.c src/context.c src/exchange.c src/gather.c src/halo.c src/host.c src/integer_text.c
    src/letters.c src/mailbox.c src/mailbox_deliver.c src/mailbox_round.c src/memory.c src/remote.c src/remote_serve.c
    src/run.c src/sort.c src/sort_across.c src/sort_texts.c src/texts.c src/ticker.c src/transfer.c src/watch.c)
