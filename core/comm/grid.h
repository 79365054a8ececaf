/* Small messages among many ranks go in two hops over a grid, as in Sanders and Uhl (2023): along the sender's row to a
 * relay, and from there along the receiver's column. All that shares a hop is one message, so a rank talks to about
 * twice the square root of the ranks. The price is that the bytes travel twice, so large messages go direct. */
#ifndef BARGE_GRID_H
#define BARGE_GRID_H

#include "transfer.h"

enum {
    /* Sending a message costs about as much as sending this many more bytes. */
    SMALL_MESSAGE_BYTES = 1 << 10,
    /* Relays combine a halo's values, so the second hop costs less, and longer messages gain. */
    SMALL_HALO_BYTES = 2 << 10
};

typedef struct rank_grid {
    int ranks, columns; /* the ranks fill it row by row, so the last row may be short */
    int sender_count;
    int *senders; /* those whose relay this rank is, in order */

    /* The latest barge_announce. */
    size_t small_bytes;                 /* what was no longer has come with it; 0 if nothing was relayed */
    char *outgoing, *relayed, *arrived; /* a parcel for each peer of a hop */
    const char **arrival_from;          /* per rank, in `arrived`; null if it comes direct */
    char **cursors;                     /* scratch, for each peer of a hop */
} rank_grid;

/* Records a failure in `starting`. */
void barge_grid_init(rank_grid *grid, barge_context *starting);
void barge_grid_release(rank_grid *grid);

/* Where the last row lacks the column, its ranks borrow other rows, each a different one. */
static inline int barge_relay_between(const rank_grid *grid, int from, int to) {
    const int columns = grid->columns;
    const int in_own_row = from - from % columns + to % columns;
    if (in_own_row < grid->ranks) return in_own_row;
    const int full_rows = grid->ranks / columns;
    return from % columns % full_rows * columns + to % columns;
}

static inline bool barge_is_small(uint64_t bytes, size_t small_bytes) { return bytes > 0 && bytes <= small_bytes; }

/* What the ranks have to know of each other's messages to choose a route. They agree on the maxima. */
enum { SMALL_MESSAGES, LONGEST_SMALL_MESSAGE, ROUTE_FACTS };

/* What one rank sends in an all-to-all exchange; `starts` has an entry per rank and one more. */
typedef struct outgoing_items {
    const void *items;
    const uint64_t *starts;
    size_t size;
    size_t small_bytes; /* one of the constants above */
} outgoing_items;

void barge_survey_route(const barge_context *context, outgoing_items sent, uint64_t facts[ROUTE_FACTS]);

/* For ranks that have agreed on the `facts`. Tells each rank how many items this one has for it. If it pays, the small
 * messages travel with those counts, and then lie in the grid until the next call. Needs no memory. */
barge_status barge_announce(barge_context *context, outgoing_items sent, const uint64_t facts[ROUTE_FACTS],
                            uint64_t *receive_counts);

/* barge_transfer_send and barge_transfer_receive for what has been announced, and so may have travelled already. */
void barge_send_announced(barge_transfer *transfer, int to, const void *data, uint64_t bytes);
void barge_receive_announced(barge_transfer *transfer, int from, void *data, uint64_t bytes);

/* barge_alltoallv with its own limit for small messages. The `facts` are those that the ranks agreed on. */
barge_status barge_exchange_items(barge_context *context, const void *send, const uint64_t *send_counts, size_t size,
                                  size_t small_bytes, uint64_t facts[ROUTE_FACTS], void **received,
                                  uint64_t *received_counts);

/* For the waiting loop: other ranks depend on a relay, whatever it is waiting for itself. */
void barge_halo_relays_poll(barge_context *context);

/* A parcel is a list of entries: a count of items, then the items if they make a small message. */
typedef struct parcel_entry {
    uint64_t count;
    const char *items; /* or null */
} parcel_entry;

/* After a barge_announce that relayed: takes the next entry from the first hop of `senders[sender]`. It has one for
 * each rank of this column, in order. The first function goes back to the start for all senders. */
void barge_relayed_rewind(rank_grid *grid);
parcel_entry barge_relayed_next(rank_grid *grid, int sender, int to, size_t size);

#endif
