barge_add_layer(barge_core SOURCES
    src/agree.c src/collect.c src/context.c src/exchange.c src/gather.c src/halo.c src/host.c src/integer_text.c
    src/letters.c src/mailbox.c src/mailbox_deliver.c src/mailbox_round.c src/memory.c src/remote.c src/remote_serve.c
    src/run.c src/sort.c src/sort_across.c src/sort_texts.c src/texts.c src/ticker.c src/transfer.c src/watch.c)
if(NOT BARGE_HAS_CUDA)
    target_sources(barge_core PRIVATE src/gpu_absent.c)
    return()
endif()
target_sources(barge_core PRIVATE src/gpu.c src/gpu_exchange.c src/gpu_open.c)
target_include_directories(barge_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
if(NCCL_INCLUDE_DIR)
    target_sources(barge_core PRIVATE src/nccl_link.c)
    target_include_directories(barge_core SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
else()
    target_sources(barge_core PRIVATE src/nccl_link_absent.c)
endif()
