/* Agreements and the bare reductions under them. */
#ifndef BARGE_AGREE_H
#define BARGE_AGREE_H

#include <barge/exchange.h>

/* With the 16 bytes of its own, an agreement then fills two cache lines. */
enum { AGREEMENT_PAYLOAD_BYTES = 112 };

/* How to combine `count` items of `size` bytes. */
typedef struct barge_fold {
    barge_fold_fn *function;
    size_t count, size;
    void *user;
} barge_fold;

/* For one uint64_t. */
barge_fold barge_fold_number(barge_operation operation);

/* Whether `call` may talk to other ranks: the context is there, is not broken, and is not serving a remote call. */
barge_status barge_check_usable(barge_context *context, const char *call);

/* barge_agree, with up to AGREEMENT_PAYLOAD_BYTES of `values` reduced in the same messages. */
barge_status barge_agree_and_fold(barge_context *context, const char *call, void *values, barge_fold fold);

/* A bare reduction, for ranks that have agreed. `scratch` is as large as `values`. */
barge_status barge_fold_over_ranks(barge_context *context, void *values, void *scratch, barge_fold fold);

/* A bare all-gather of one number; the result is in rank_scratch[0]. */
barge_status barge_share_number(barge_context *context, uint64_t number);

/* Turns a count per rank into a start per rank and a total; the arrays may be the same. */
void barge_starts_from_counts(const barge_context *context, const uint64_t *counts, uint64_t *starts);

/* For the names of calls and procedures: FNV-1a, but never 0. Null hashes like "". */
static inline uint64_t barge_name_hash(const char *name) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; name && *name; name++) hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
    return hash | (uint64_t)1 << 63;
}

#endif
