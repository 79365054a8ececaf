/* Takes values to the owners of vertices whose addresses are known. */
#include "ids.h"

#include <barge/memory.h>

typedef struct address_list {
    const barge_context *context;
    const barge_address *addresses;
} address_list;

/* What is addressed to nowhere stays on this rank, and is dropped when it arrives. */
static uint32_t rank_of_address(size_t index, const void *user) {
    const address_list *list = user;
    const uint32_t rank = list->addresses[index].rank;
    return rank == BARGE_NOWHERE ? (uint32_t)barge_rank(list->context) : rank;
}

route barge_route_to_owners(barge_context *context, const barge_address *addresses, size_t count) {
    return barge_route_plan(context, count, rank_of_address,
                            &(address_list){.context = context, .addresses = addresses});
}

void barge_delivery_release(delivery *arrived) {
    barge_free(arrived->addresses);
    barge_free(arrived->values);
}

barge_status barge_deliver(const barge_graph *graph, const barge_address *addresses, const void *values, size_t size,
                           size_t count, delivery *arrived) {
    SCOPED_ROUTE route path = barge_route_to_owners(graph->context, addresses, count);
    void *received = NULL;
    BARGE_TRY(barge_route_ask(&path, addresses, sizeof *addresses, &received));
    arrived->addresses = received;
    if (size > 0) BARGE_TRY(barge_route_ask(&path, values, size, &arrived->values));
    char *bytes = arrived->values;
    while (arrived->count < path.asked && arrived->addresses[arrived->count].rank != BARGE_NOWHERE) arrived->count++;
    for (size_t i = arrived->count; i < path.asked; i++) {
        if (arrived->addresses[i].rank == BARGE_NOWHERE) continue;
        if (size > 0) memmove(bytes + arrived->count * size, bytes + i * size, size);
        arrived->addresses[arrived->count++] = arrived->addresses[i];
    }
    return BARGE_OK;
}

barge_status barge_mark_vertices(const barge_graph *graph, const barge_address *addresses, size_t count, bool mark,
                                 bool *marks) {
    SCOPED_DELIVERY delivery arrived = {0};
    BARGE_TRY(barge_deliver(graph, addresses, NULL, 0, count, &arrived));
    for (size_t i = 0; i < arrived.count; i++) marks[arrived.addresses[i].slot] = mark;
    return BARGE_OK;
}

barge_status barge_deliver_texts(const barge_graph *graph, const barge_address *addresses, const barge_text *texts,
                                 size_t count, barge_text_list *by_slot) {
    barge_context *context = graph->context;
    SCOPED_ROUTE route path = barge_route_to_owners(context, addresses, count);
    by_slot->items = barge_allocate_zeroed(context, graph->slots, sizeof *by_slot->items);
    by_slot->count = graph->slots;
    BARGE_SCOPED void *received = NULL;
    SCOPED_TEXTS barge_text_list arrived = {0};
    BARGE_TRY(barge_route_ask(&path, addresses, sizeof *addresses, &received));
    BARGE_TRY(barge_route_ask_texts(&path, texts, &arrived));
    const barge_address *arrived_for = received;
    for (size_t i = 0; i < arrived.count; i++) {
        const uint32_t slot = arrived_for[i].slot;
        if (arrived_for[i].rank == BARGE_NOWHERE) continue;
        if (slot < graph->slots)
            by_slot->items[slot] = arrived.items[i];
        else
            barge_fail(context, BARGE_ERROR_ARGUMENT, "there is no slot %u on rank %d", slot, barge_rank(context));
    }
    by_slot->storage = arrived.storage;
    arrived.storage = NULL;
    return barge_agree(context, "giving texts to vertices");
}
