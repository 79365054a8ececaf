/* Edges on their way into a graph. Each worker appends to its own pages, in bins that are ranges of sources. Later a
 * bin goes to one thread, whose work for each source then needs no atomics and stays in cache.
 *
 * Nobody knows the ids' range beforehand, so a worker doubles the width of its bins whenever its sources outgrow them.
 * The pages that it has filled stay as they are, since each lies within one of the wider bins. */
#ifndef BARGE_EDGE_STORE_H
#define BARGE_EDGE_STORE_H

#include "pages.h"

enum {
    STORE_BINS = 1024,   /* at most; see barge_bin_bits_for */
    FEWEST_BIN_BITS = 8, /* so that bins share no word of a bit set by source */
    PAGES_AT_A_TIME = 16 /* that are dealt to a worker in a run */
};

typedef struct store_worker store_worker;

typedef struct store_kind {
    bool weighted;
    /* If not, the pages depend only on how many edges each worker gave, and on whether their ids were below 2^32. That
     * suits numbers that depend on timing. */
    bool binned;
} store_kind;

typedef struct edge_store {
    slab_supply supply;
    barge_context *context;
    store_kind kind;
    store_worker **workers; /* each is made by its first call */
    atomic_uint group_bits; /* by which a source is shifted to give its pages' group of slabs */
} edge_store;

/* The bits of an id that tell the ids of a bin apart, if the bins are to cover all from `lowest` to `highest`. */
unsigned barge_bin_bits_for(const barge_context *context, uint64_t lowest, uint64_t highest);

/* All these calls are local, and record their failure. */
void barge_store_init(edge_store *store, barge_context *context, slab_pool *pool, store_kind kind);
void barge_store_release(edge_store *store);
bool barge_store_append(edge_store *store, int worker, const barge_edge *edges, const double *weights, size_t count);

/* A vertex is stored as a loop, in a store without weights. */
static inline bool barge_store_declare(edge_store *store, int worker, uint64_t id) {
    return barge_store_append(store, worker, &(barge_edge){.source = id, .target = id}, NULL, 1);
}

/* The same for many, which is far quicker: for those in `ids`, or else for all of a range. */
bool barge_store_declare_many(edge_store *store, int worker, const uint64_t *ids, size_t count);
bool barge_store_declare_range(edge_store *store, int worker, barge_range ids);

/* Releases `list`, and moves into it all the pages appended since the last call. */
bool barge_store_take(edge_store *store, page_list *list);

/* Replaces each of `count` ids by another. Several threads run it at once. */
typedef void id_rewriter(uint64_t *ids, size_t count, void *user);

/* Consumes some pages of a list, and appends their edges to `into`, with the ids that `rewrite` gives if it is not
 * null. The new order follows from the old, and not from timing. */
void barge_store_rewrite(const page_list *list, barge_range pages, edge_store *into, id_rewriter *rewrite, void *user);

#endif
