/** \file
 * A halo plan serves repeated traffic: ranks agree on the addresses once, then send values only. */
#ifndef BARGE_HALO_H
#define BARGE_HALO_H

#include <barge/context.h>

typedef struct barge_halo barge_halo;

/** The values that a rank receives: those from rank r are numbered starts[r] to starts[r + 1], and value i is meant
 * for slots[i]. */
typedef struct barge_halo_arrivals {
    const uint64_t *starts;
    const uint32_t *slots;
} barge_halo_arrivals;

/** Collective. This rank will send `counts[r]` values to each rank r; `slots` lists, in rank order, the slot that each
 * is meant for. Neither array is kept. The caller owns the result. Errors: ARGUMENT, MEMORY. Cost: one alltoallv. */
BARGE_API barge_status barge_halo_create(barge_context *context, const uint64_t *counts, const uint32_t *slots,
                                         barge_halo **created);

/** Local. Null is ignored. */
BARGE_API void barge_halo_destroy(barge_halo *halo);

/** Local, constant time. The halo owns the arrays. */
BARGE_API barge_halo_arrivals barge_halo_incoming(const barge_halo *halo);

/** Starts an exchange of `size`-byte values and returns at once; both buffers are in use until barge_halo_end. Every
 * rank calls it, even one without values, since among many ranks each may relay the small messages of others. There is
 * no opening reduction, so it must follow a collective that succeeded, with no way out between the two. */
BARGE_API void barge_halo_begin(barge_halo *halo, const void *send, void *receive, size_t size);

/** Waits until the exchange is complete on this rank. Errors: TRANSPORT. */
BARGE_API barge_status barge_halo_end(barge_halo *halo);

#endif
