/* Announces an all-to-all exchange, and relays its small messages on the way. No rank knows beforehand how much it will
 * get, but small messages have a limit, so the buffers are allocated once, for the most that there can be. */
#include "comm.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

static int row_count(const rank_grid *grid) { return (grid->ranks + grid->columns - 1) / grid->columns; }

/* A relay serves its own row, and those ranks of the last row that borrow it. */
static size_t most_senders(const rank_grid *grid) {
    const size_t columns = (size_t)grid->columns;
    return columns + barge_divide_up(columns, (size_t)(grid->ranks / grid->columns));
}

/* No hop has more peers than that, and no parcel more entries. */
static size_t parcel_bytes(const rank_grid *grid) { return most_senders(grid) * (sizeof(uint64_t) + SMALL_HALO_BYTES); }

static char *parcel_at(const rank_grid *grid, char *buffer, int index) {
    return buffer + (size_t)index * parcel_bytes(grid);
}

void barge_grid_init(rank_grid *grid, barge_context *starting) {
    *grid = (rank_grid){.ranks = starting->ranks, .columns = 1};
    while (grid->columns * grid->columns < grid->ranks) grid->columns++;
    const size_t peers = most_senders(grid);
    grid->senders = barge_allocate(starting, peers, sizeof *grid->senders);
    grid->cursors = barge_allocate(starting, peers, sizeof *grid->cursors);
    grid->arrival_from = barge_allocate(starting, (size_t)grid->ranks, sizeof *grid->arrival_from);
    grid->outgoing = barge_allocate(starting, peers, parcel_bytes(grid));
    grid->relayed = barge_allocate(starting, peers, parcel_bytes(grid));
    grid->arrived = barge_allocate(starting, peers, parcel_bytes(grid));
    for (int from = 0; grid->senders && from < grid->ranks; from++)
        if (barge_relay_between(grid, from, starting->rank) == starting->rank)
            grid->senders[grid->sender_count++] = from;
}

void barge_grid_release(rank_grid *grid) {
    barge_free(grid->senders);
    barge_free((void *)grid->cursors);
    barge_free((void *)grid->arrival_from);
    barge_free(grid->outgoing);
    barge_free(grid->relayed);
    barge_free(grid->arrived);
}

void barge_survey_route(const barge_context *context, outgoing_items sent, uint64_t facts[ROUTE_FACTS]) {
    facts[SMALL_MESSAGES] = 0;
    facts[LONGEST_SMALL_MESSAGE] = 0;
    for (int to = 0; to < context->ranks; to++) {
        const uint64_t bytes = (sent.starts[to + 1] - sent.starts[to]) * sent.size;
        if (to == context->rank || !barge_is_small(bytes, sent.small_bytes)) continue;
        facts[SMALL_MESSAGES]++;
        facts[LONGEST_SMALL_MESSAGE] = barge_max(facts[LONGEST_SMALL_MESSAGE], bytes);
    }
}

static bool relaying_pays(const barge_context *context, uint64_t small_messages) {
    if (!barge_has_many_ranks(context)) return false;
    const rank_grid *grid = &context->comm->grid;
    if (parcel_bytes(grid) > context->options.message_limit) return false;
    const int messages_of_two_hops = grid->columns - 1 + row_count(grid) - 1;
    return small_messages > (context->comm->pretends_many_ranks ? 0 : (uint64_t)messages_of_two_hops);
}

/* What a rank sends to itself never enters a parcel. */
static size_t bytes_in_parcel(const rank_grid *grid, int from, int to, uint64_t bytes) {
    return from != to && bytes <= grid->small_bytes ? bytes : 0;
}

static char *put_entry(char *next, uint64_t count, const char *items, size_t bytes) {
    next = mempcpy(next, &count, sizeof count);
    return bytes > 0 ? mempcpy(next, items, bytes) : next;
}

static parcel_entry take_entry(const rank_grid *grid, char **cursor, int from, int to, size_t size) {
    parcel_entry entry = {.items = NULL};
    memcpy(&entry.count, *cursor, sizeof entry.count);
    *cursor += sizeof entry.count;
    const size_t bytes = bytes_in_parcel(grid, from, to, entry.count * size);
    if (bytes > 0) entry.items = *cursor;
    *cursor += bytes;
    return entry;
}

void barge_relayed_rewind(rank_grid *grid) {
    for (int sender = 0; sender < grid->sender_count; sender++)
        grid->cursors[sender] = parcel_at(grid, grid->relayed, sender);
}

parcel_entry barge_relayed_next(rank_grid *grid, int sender, int to, size_t size) {
    return take_entry(grid, &grid->cursors[sender], grid->senders[sender], to, size);
}

static barge_status send_along_row(barge_context *context, outgoing_items sent) {
    rank_grid *grid = &context->comm->grid;
    barge_transfer *transfer = &context->comm->exchange;
    const int rank = context->rank;
    int own_place = 0; /* among its senders */
    for (int sender = 0; sender < grid->sender_count; sender++) {
        const int from = grid->senders[sender];
        if (from == rank)
            own_place = sender;
        else
            barge_transfer_receive(transfer, from, parcel_at(grid, grid->relayed, sender), parcel_bytes(grid));
    }
    for (int step = 1; step <= grid->columns; step++) {
        const int column = (rank + step) % grid->columns;
        const int relay = barge_relay_between(grid, rank, column);
        char *parcel =
            relay == rank ? parcel_at(grid, grid->relayed, own_place) : parcel_at(grid, grid->outgoing, column);
        char *next = parcel;
        for (int to = column; to < grid->ranks; to += grid->columns) {
            const uint64_t count = sent.starts[to + 1] - sent.starts[to];
            const size_t bytes = bytes_in_parcel(grid, rank, to, count * sent.size);
            const char *items = bytes > 0 ? (const char *)sent.items + sent.starts[to] * sent.size : NULL;
            next = put_entry(next, count, items, bytes);
        }
        if (relay != rank) barge_transfer_send(transfer, relay, parcel, (size_t)(next - parcel));
    }
    return barge_transfer_wait(transfer);
}

static barge_status send_along_column(barge_context *context, size_t size) {
    rank_grid *grid = &context->comm->grid;
    barge_transfer *transfer = &context->comm->exchange;
    const int rank = context->rank;
    barge_relayed_rewind(grid);
    for (int peer = rank % grid->columns; peer < grid->ranks; peer += grid->columns) {
        const int row = peer / grid->columns;
        char *arriving = parcel_at(grid, grid->arrived, row);
        char *parcel = peer == rank ? arriving : parcel_at(grid, grid->outgoing, row);
        char *next = parcel;
        for (int sender = 0; sender < grid->sender_count; sender++) {
            const parcel_entry entry = barge_relayed_next(grid, sender, peer, size);
            next = put_entry(next, entry.count, entry.items, entry.items ? entry.count * size : 0);
        }
        if (peer == rank) continue;
        barge_transfer_receive(transfer, peer, arriving, parcel_bytes(grid));
        barge_transfer_send(transfer, peer, parcel, (size_t)(next - parcel));
    }
    return barge_transfer_wait(transfer);
}

static void open_arrivals(barge_context *context, size_t size, uint64_t *receive_counts) {
    rank_grid *grid = &context->comm->grid;
    for (int row = 0; row < row_count(grid); row++) grid->cursors[row] = parcel_at(grid, grid->arrived, row);
    for (int from = 0; from < grid->ranks; from++) {
        const int row = barge_relay_between(grid, from, context->rank) / grid->columns;
        const parcel_entry entry = take_entry(grid, &grid->cursors[row], from, context->rank, size);
        receive_counts[from] = entry.count;
        grid->arrival_from[from] = entry.items;
    }
}

barge_status barge_announce(barge_context *context, outgoing_items sent, const uint64_t facts[ROUTE_FACTS],
                            uint64_t *receive_counts) {
    rank_grid *grid = &context->comm->grid;
    grid->small_bytes = relaying_pays(context, facts[SMALL_MESSAGES]) ? sent.small_bytes : 0;
    if (grid->small_bytes == 0) {
        uint64_t *send_counts = context->comm->rank_scratch[0];
        for (int to = 0; to < context->ranks; to++) send_counts[to] = sent.starts[to + 1] - sent.starts[to];
        return barge_transfer_counts(&context->comm->exchange, send_counts, receive_counts);
    }
    BARGE_TRY(send_along_row(context, sent));
    BARGE_TRY(send_along_column(context, sent.size));
    open_arrivals(context, sent.size, receive_counts);
    return BARGE_OK;
}

void barge_send_announced(barge_transfer *transfer, int to, const void *data, uint64_t bytes) {
    if (bytes > transfer->context->comm->grid.small_bytes) barge_transfer_send(transfer, to, data, bytes);
}

void barge_receive_announced(barge_transfer *transfer, int from, void *data, uint64_t bytes) {
    const rank_grid *grid = &transfer->context->comm->grid;
    if (barge_is_small(bytes, grid->small_bytes))
        memcpy(data, grid->arrival_from[from], bytes);
    else
        barge_transfer_receive(transfer, from, data, bytes);
}
