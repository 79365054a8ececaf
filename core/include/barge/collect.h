/** \file
 * A gather that yields results in the order in which they arrive, so that a slow rank holds up nobody. */
#ifndef BARGE_COLLECT_H
#define BARGE_COLLECT_H

#include <barge/context.h>

typedef struct barge_collector barge_collector;

typedef struct barge_result {
    int rank;   /**< -1 if nothing came in time */
    void *data; /**< the caller frees it with barge_free */
    uint64_t size;
} barge_result;

#define BARGE_FOREVER (-1.0)

/** Every rank calls it with the same `root` and its own bytes, but no rank waits for the others to do so. The root gets
 * a collector, which it owns and must destroy before it collects again; the rest get null, and return once their
 * bytes are on their way. A large result moves only while the root is inside some call of this context.
 * Errors: ARGUMENT, MEMORY; the next collective reports them too. Cost: O(ranks) on the root, plus the bytes. */
BARGE_API barge_status barge_collect(barge_context *context, int root, const void *data, uint64_t size,
                                     barge_collector **created);

/** Local. Takes the next result, the root's own being the first; waits for up to `seconds`, or BARGE_FOREVER, unless no
 * rank is pending. If a pending rank has gone on to a collective instead, both get MISMATCH, or that rank's own
 * failure. Other errors: ARGUMENT, MEMORY. */
BARGE_API barge_status barge_collector_next(barge_collector *collector, double seconds, barge_result *result);

/** Local. How many ranks' results have not been taken; also lists them in `ranks`, if that is not null, in O(ranks).
 * A null collector has none. */
BARGE_API int barge_collector_pending(const barge_collector *collector, int *ranks);

/** Local. Results that are still pending are dropped when they come; no later gather sees them. Null is ignored. */
BARGE_API void barge_collector_destroy(barge_collector *collector);

#endif
