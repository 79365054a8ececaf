/* The two-hop route of a halo's small messages. Unlike an exchange that happens once, it is planned in advance, so that
 * only values travel, and a relay can combine those that are meant for one slot. */
#ifndef BARGE_HALO_RELAY_H
#define BARGE_HALO_RELAY_H

#include "comm.h"

typedef struct halo_relay halo_relay;

/* One exchange of a halo. */
typedef struct halo_trip {
    const void *send;
    void *receive;
    size_t size;
    bool goes_back;
    barge_merge_fn *merge; /* null unless relays combine */
} halo_trip;

/* A halo's own arrays, which outlive its relay. */
typedef struct halo_plan {
    uint64_t *send_starts, *receive_starts;
    uint32_t *slots;
} halo_plan;

/* Local, right after an exchange that has relayed the halo's slots, whose longest small message had `most_values`.
 * Records a failure, after which the result is only fit to be destroyed. */
halo_relay *barge_halo_relay_create(barge_context *context, const halo_plan *plan, uint64_t most_values, int tag);

/* Null is ignored. */
void barge_halo_relay_destroy(halo_relay *relay);

/* Whether values of this size still make small messages; the same on all ranks. False for null. */
bool barge_halo_relay_takes(const halo_relay *relay, size_t size);

barge_halo_lists barge_halo_relay_combined(const halo_relay *relay);

/* Starts the small messages on their first hop, and the large ones in `direct`. */
void barge_halo_relay_begin(halo_relay *relay, halo_trip trip, barge_transfer *direct);

/* True once the small messages have arrived, and this rank has passed on the others'; and for null. */
bool barge_halo_relay_poll(halo_relay *relay);

/* See barge_transfer_abandon. Null is ignored. */
void barge_halo_relay_abandon(halo_relay *relay);

#endif
