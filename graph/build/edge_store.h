/* Edges on their way into a graph. Each thread appends to its own pages, binned by source; later a bin goes to one
 * thread, whose per-source work then needs no atomics and stays in cache. */
#ifndef BARGE_EDGE_STORE_H
#define BARGE_EDGE_STORE_H

#include <barge/graph.h>

enum {
    STORE_BINS = 256,      /* enough to share out, and few enough for the line that each is filling to stay in cache */
    MOST_PAGE_EDGES = 1024 /* few enough to be unpacked on the stack */
};

/* The low or the high 32 bits of an edge's ids. */
typedef struct half_edge {
    uint32_t source, target;
} half_edge;

/* Followed by planes of `page_edges` entries: the ids' low halves, the weights if any, the high halves if `wide`. */
typedef struct edge_page {
    _Alignas(64) struct edge_page *next;
    uint32_t count;
    bool wide;
} edge_page;

typedef struct store_worker store_worker;

typedef struct edge_store {
    barge_context *context;
    bool weighted;
    size_t bin_mask; /* 0 for a store that keeps all in one bin */
    size_t page_edges;
    store_worker *workers;
} edge_store;

/* How many pages are dealt to a worker in a run. */
enum { PAGES_AT_A_TIME = 16 };

/* Pages taken out of a store, in order of bin. Their memory is still the store's. */
typedef struct page_list {
    edge_page **pages;
    size_t count;
    size_t bin_starts[STORE_BINS + 1];
    uint64_t edges;
    uint64_t lowest_id, highest_id;
} page_list;

typedef struct store_kind {
    bool weighted, binned;
} store_kind;

/* All these calls are local, and record their failure. */
void barge_store_init(edge_store *store, barge_context *context, store_kind kind);
void barge_store_release(edge_store *store);
bool barge_store_append(edge_store *store, int worker, const barge_edge *edges, const double *weights, size_t count);

/* A vertex is stored as a loop, in a store without weights. */
static inline bool barge_store_declare(edge_store *store, int worker, uint64_t id) {
    return barge_store_append(store, worker, &(barge_edge){.source = id, .target = id}, NULL, 1);
}

/* Replaces `list` by all the pages appended since the last call. */
bool barge_store_take(edge_store *store, page_list *list);

/* One of the two is given. */
typedef struct number_table {
    const uint32_t *narrow;
    const uint64_t *wide;
} number_table;

/* Appends the edges of narrow `pages` from `from` to `into`, with each number replaced by its entry in the table. */
void barge_store_renumber(edge_store *from, const page_list *pages, edge_store *into, number_table table);

/* Lets `worker` fill a taken page again. */
void barge_store_recycle(edge_store *store, int worker, edge_page *page);

static inline const half_edge *page_low_halves(const edge_page *page) { return (const half_edge *)(page + 1); }

/* The page to prefetch while working on page `index`: they lie apart, where the hardware cannot guess. */
static inline const edge_page *page_after(const page_list *list, size_t index) {
    const edge_page *following = list->pages[index + (index + 1 < list->count)];
    __builtin_prefetch(following);
    return following;
}

static inline const double *page_weights(const edge_store *store, const edge_page *page) {
    return store->weighted ? (const double *)(page + 1) + store->page_edges : NULL;
}

static inline barge_edge page_edge(const edge_store *store, const edge_page *page, size_t index) {
    const half_edge *low = page_low_halves(page) + index;
    const half_edge high = page->wide ? low[(1U + store->weighted) * store->page_edges] : (half_edge){0};
    return (barge_edge){.source = (uint64_t)high.source << 32 | low->source,
                        .target = (uint64_t)high.target << 32 | low->target};
}

/* Unpacks a page's ids into `edges`, which holds MOST_PAGE_EDGES. */
void barge_page_read(const edge_store *store, const edge_page *page, barge_edge *edges);

#endif
