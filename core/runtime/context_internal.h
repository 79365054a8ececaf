#ifndef BARGE_CONTEXT_INTERNAL_H
#define BARGE_CONTEXT_INTERNAL_H

#include "comm/transfer.h"
#include "gpu/gpu_open.h"
#include "rpc/letters.h"
#include "runtime.h"
#include "runtime/runtime.h"
#include "team.h"
#include "ticker.h"
#include "watch.h"

#include <barge/exchange.h>
#include <barge/texts.h>

#include <pthread.h>
#include <stdatomic.h>

struct barge_context {
    MPI_Comm communicator;
    int rank, ranks;
    barge_context_options options; /* with the defaults filled in */
    pthread_t owner;
    barge_placement placement;
    team_state team;
    rank_watch *watch;
    gpu_state *gpu; /* null on the CPU */

    atomic_bool failed;  /* set by the thread that then fills `pending` */
    barge_error pending; /* known to this rank only */
    barge_error error;   /* the last one agreed */
    barge_status broken; /* once set, collectives return it without talking */

    barge_transfer reduction, exchange;
    barge_traffic traffic;
    uint64_t *rank_scratch[3]; /* ranks + 1 each, so that reporting a failure needs no memory */
    uint64_t *counts_scratch;  /* likewise, for barge_transfer_counts alone */
    post_office post;
    remote_calls *remote;
    collections *collections;
    uint64_t agreements, gathers; /* entered so far; the gathers are those in arrival order */
    int halos_made, mailboxes_made;
    atomic_size_t bytes_since_memory_check;
};

enum { AGREEMENT_PAYLOAD_BYTES = 112 };

/* Whether `call` may talk to other ranks: the context is there, is not broken, and is not serving a remote call. */
barge_status barge_check_usable(barge_context *context, const char *call);

/* FNV-1a, never 0; null hashes like "". */
static inline uint64_t barge_hash_text(const char *text) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (; text && *text; text++) hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash | (uint64_t)1 << 63;
}

typedef struct barge_fold {
    barge_fold_fn *function;
    size_t count, size;
    void *user;
} barge_fold;

/* barge_agree, with up to AGREEMENT_PAYLOAD_BYTES of `values` reduced in the same messages. */
barge_status barge_agree_and_fold(barge_context *context, const char *call, void *values, barge_fold fold);

/* A bare reduction, for ranks that have agreed. `scratch` is as large as `values`. */
barge_status barge_fold_over_ranks(barge_context *context, void *values, void *scratch, barge_fold fold);

/* A bare all-gather of one number; the result is in rank_scratch[0]. */
barge_status barge_share_number(barge_context *context, uint64_t number);

barge_fold_fn *barge_builtin_fold(barge_type type, barge_operation operation);

/* Turns a count per rank into a start per rank and a total; the arrays may be the same. */
void barge_starts_from_counts(const barge_context *context, const uint64_t *counts, uint64_t *starts);

#endif
