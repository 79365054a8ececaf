/* Agreements and the bare reductions under them. */
#ifndef BARGE_AGREE_H
#define BARGE_AGREE_H

#include <barge/exchange.h>

enum {
    /* With the 16 bytes of its own, an agreement is then still a message that MPI libraries send without a handshake.
     */
    MOST_PAYLOAD_BYTES = 4000,
    /* What it has room for even if the context's limit on messages is below that. */
    LEAST_PAYLOAD_BYTES = 112
};

size_t barge_agreement_room(const barge_context *context);

/* How to combine `count` items of `size` bytes. */
typedef struct barge_fold {
    barge_fold_fn *function;
    size_t count, size;
    void *user;
    size_t capacity; /* 0, or the most bytes that any rank has, if that may differ and is short */
} barge_fold;

/* For `count` of uint64_t. */
barge_fold barge_fold_numbers(barge_operation operation, size_t count);

/* Whether `call` may talk to other ranks: the context is there, is not broken, and is not serving a remote call. */
barge_status barge_check_usable(barge_context *context, const char *call);

/* barge_agree, with up to barge_agreement_room bytes of `values` reduced in the same messages. */
barge_status barge_agree_and_fold(barge_context *context, const char *call, void *values, barge_fold fold);

/* A bare reduction, for ranks that have agreed. `scratch` is as large as `values`. */
barge_status barge_fold_over_ranks(barge_context *context, void *values, void *scratch, barge_fold fold);

/* A bare broadcast, and a bare exclusive prefix sum. */
barge_status barge_copy_to_ranks(barge_context *context, int root, void *data, size_t bytes);
barge_status barge_sum_lower_ranks(barge_context *context, uint64_t value, uint64_t *before);

/* barge_agree, with an all-gather of one number; the result is in rank_scratch[0]. */
barge_status barge_agree_and_share(barge_context *context, const char *call, uint64_t number);

/* Turns a count per rank into a start per rank and a total; the arrays may be the same. */
void barge_starts_from_counts(const barge_context *context, const uint64_t *counts, uint64_t *starts);

/* For the names of calls and procedures: FNV-1a, but never 0. Null hashes like "". */
static inline uint64_t barge_name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; name && *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash | (uint64_t)1 << 63;
}

#endif
