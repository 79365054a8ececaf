#include "edge_store.h"

#include "runtime/runtime.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

/* Pages are carved from slabs, which grow so that a small graph takes little and a large one gets huge pages. */
enum {
    FIRST_SLAB_BYTES = 64 << 10,
    SLAB_GROWTH = 8,
    LARGEST_SLAB_BYTES = (8 << 20) - 64 /* with the allocator's header, a whole number of huge pages */
};

/* Every worker has a page open in every bin, so more workers than this get smaller pages. */
enum { FEW_WORKERS = 8 };

enum { NARROW, WIDE };

typedef struct bin_cursor {
    half_edge *next, *end;
} bin_cursor;

/* The pages of one width. */
typedef struct shelf {
    bin_cursor cursors[STORE_BINS];
    edge_page *newest[STORE_BINS];
    edge_page *recycled;
    size_t pages;
} shelf;

struct store_worker {
    _Alignas(64) shelf shelves[2];
    uint64_t lowest_id, highest_id;
    edge_page *slabs; /* each starts with an unused page header that links it to the one before */
    size_t slab_bytes, slab_used;
};

void barge_store_init(edge_store *store, barge_context *context, store_kind kind) {
    const int workers = barge_threads(context);
    *store = (edge_store){.context = context,
                          .weighted = kind.weighted,
                          .bin_mask = kind.binned ? STORE_BINS - 1 : 0,
                          .page_edges = workers <= FEW_WORKERS ? MOST_PAGE_EDGES : MOST_PAGE_EDGES / 4,
                          .workers = barge_allocate_zeroed(context, (size_t)workers, sizeof(store_worker))};
    if (!store->workers) return;
    for (int worker = 0; worker < workers; worker++) store->workers[worker].lowest_id = UINT64_MAX;
}

void barge_store_release(edge_store *store) {
    if (!store->workers) return;
    for (int worker = 0; worker < barge_threads(store->context); worker++) {
        edge_page *slab = store->workers[worker].slabs;
        while (slab) {
            edge_page *next = slab->next;
            barge_free(slab);
            slab = next;
        }
    }
    barge_free(store->workers);
    store->workers = NULL;
}

static edge_page *carve_page(const edge_store *store, store_worker *worker, bool wide) {
    const size_t planes = 1U + store->weighted + wide;
    const size_t bytes = sizeof(edge_page) + planes * store->page_edges * sizeof(half_edge);
    if (worker->slab_used + bytes > worker->slab_bytes) {
        const size_t slab_bytes = barge_clamp(SLAB_GROWTH * worker->slab_bytes, FIRST_SLAB_BYTES, LARGEST_SLAB_BYTES);
        edge_page *slab = barge_allocate(store->context, slab_bytes, 1);
        if (!slab) return NULL;
        slab->next = worker->slabs;
        worker->slabs = slab;
        worker->slab_bytes = slab_bytes;
        worker->slab_used = sizeof *slab;
    }
    edge_page *page = (edge_page *)((char *)worker->slabs + worker->slab_used);
    worker->slab_used += bytes;
    return page;
}

__attribute__((noinline)) static bool open_page(const edge_store *store, store_worker *worker, bool wide, size_t bin) {
    shelf *own = &worker->shelves[wide];
    edge_page *page = own->recycled;
    if (page)
        own->recycled = page->next;
    else
        page = carve_page(store, worker, wide);
    if (!page) return false;
    /* A page counts as full; barge_store_take corrects the last of each bin. */
    *page = (edge_page){.next = own->newest[bin], .count = (uint32_t)store->page_edges, .wide = wide};
    own->newest[bin] = page;
    own->pages++;
    half_edge *first = (half_edge *)(page + 1);
    own->cursors[bin] = (bin_cursor){.next = first, .end = first + store->page_edges};
    return true;
}

/* Runs of 256 ids share a bin, so threads do not share cache lines of per-source tables. Hashing the run spreads any
 * range of ids over all bins. */
static inline size_t bin_of(uint64_t source) { return (uint32_t)(source >> 8) * 0x9e3779b1U >> 24; }

/* It is inlined so that `weighted` and `wide` are constants in its loop. */
static inline __attribute__((always_inline)) bool append(const edge_store *store, store_worker *worker,
                                                         const barge_edge *edges, const double *weights, size_t count,
                                                         bool weighted, bool wide) {
    bin_cursor *cursors = worker->shelves[wide].cursors;
    const size_t plane = store->page_edges;
    const size_t bin_mask = store->bin_mask;
    for (size_t i = 0; i < count; i++) {
        const barge_edge edge = edges[i];
        const size_t bin = bin_of(edge.source) & bin_mask;
        bin_cursor *cursor = &cursors[bin];
        if (__builtin_expect(cursor->next == cursor->end, 0) && !open_page(store, worker, wide, bin)) return false;
        half_edge *place = cursor->next++;
        __builtin_prefetch(place + 8, 1);
        *place = (half_edge){.source = (uint32_t)edge.source, .target = (uint32_t)edge.target};
        if (weighted) memcpy(place + plane, &weights[i], sizeof *weights);
        if (wide)
            place[(1U + weighted) * plane] =
                (half_edge){.source = (uint32_t)(edge.source >> 32), .target = (uint32_t)(edge.target >> 32)};
    }
    return true;
}

/* Returns the highest id among `edges`. */
BARGE_VECTORIZED static uint64_t note_id_range(store_worker *worker, const barge_edge *edges, size_t count) {
    uint64_t lowest = worker->lowest_id;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = barge_min(lowest, barge_min(edges[i].source, edges[i].target));
        highest = barge_max(highest, barge_max(edges[i].source, edges[i].target));
    }
    worker->lowest_id = lowest;
    worker->highest_id = barge_max(worker->highest_id, highest);
    return highest;
}

bool barge_store_append(edge_store *store, int worker, const barge_edge *edges, const double *weights, size_t count) {
    BARGE_ASSERT(worker >= 0 && worker < barge_threads(store->context));
    store_worker *own = &store->workers[worker];
    const bool wide = note_id_range(own, edges, count) > UINT32_MAX;
    if (wide) return append(store, own, edges, weights, count, store->weighted, true);
    if (store->weighted) return append(store, own, edges, weights, count, true, false);
    return append(store, own, edges, NULL, count, false, false);
}

static void take_bin(shelf *from, size_t bin, page_list *list) {
    edge_page *page = from->newest[bin];
    if (page) page->count = (uint32_t)(from->cursors[bin].next - page_low_halves(page));
    for (; page; page = page->next) {
        list->pages[list->count++] = page;
        list->edges += page->count;
    }
    from->newest[bin] = NULL;
    from->cursors[bin] = (bin_cursor){0};
    from->pages = 0;
}

bool barge_store_take(edge_store *store, page_list *list) {
    store_worker *const end = store->workers + barge_threads(store->context);
    size_t pages = 0;
    barge_free(list->pages);
    *list = (page_list){.lowest_id = UINT64_MAX};
    for (store_worker *worker = store->workers; worker < end; worker++) {
        pages += worker->shelves[NARROW].pages + worker->shelves[WIDE].pages;
        list->lowest_id = barge_min(list->lowest_id, worker->lowest_id);
        list->highest_id = barge_max(list->highest_id, worker->highest_id);
        worker->lowest_id = UINT64_MAX;
        worker->highest_id = 0;
    }
    list->pages = barge_allocate(store->context, pages, sizeof(edge_page *));
    if (!list->pages) return false;
    for (size_t bin = 0; bin < STORE_BINS; bin++) {
        for (store_worker *worker = store->workers; worker < end; worker++) {
            take_bin(&worker->shelves[NARROW], bin, list);
            take_bin(&worker->shelves[WIDE], bin, list);
        }
        list->bin_starts[bin + 1] = list->count;
    }
    return true;
}

void barge_store_recycle(edge_store *store, int worker, edge_page *page) {
    shelf *own = &store->workers[worker].shelves[page->wide];
    page->next = own->recycled;
    own->recycled = page;
}

BARGE_VECTORIZED static void read_edges(const edge_store *store, const edge_page *page, barge_edge *restrict edges) {
    const size_t count = page->count;
    for (size_t i = 0; i < count; i++) edges[i] = page_edge(store, page, i);
}

void barge_page_read(const edge_store *store, const edge_page *page, barge_edge *edges) {
    read_edges(store, page, edges);
}

typedef struct renumbering {
    edge_store *from, *into;
    const page_list *pages;
    number_table table;
} renumbering;

static inline uint64_t entry_in(number_table table, uint32_t number) {
    return table.narrow ? table.narrow[number] : table.wide[number];
}

static void renumber_page(int worker, uint64_t index, void *user) {
    const renumbering *work = user;
    const number_table table = work->table;
    edge_page *page = work->pages->pages[index];
    BARGE_ASSERT(!page->wide);
    const half_edge *numbers = page_low_halves(page);
    barge_edge edges[MOST_PAGE_EDGES];
    for (size_t i = 0; i < page->count; i++)
        edges[i] =
            (barge_edge){.source = entry_in(table, numbers[i].source), .target = entry_in(table, numbers[i].target)};
    if (!barge_failed(work->from->context))
        barge_store_append(work->into, worker, edges, page_weights(work->from, page), page->count);
    barge_store_recycle(work->from, worker, page);
}

void barge_store_renumber(edge_store *from, const page_list *pages, edge_store *into, number_table table) {
    renumbering work = {.from = from, .into = into, .pages = pages, .table = table};
    barge_deal(from->context, pages->edges, pages->count, PAGES_AT_A_TIME, renumber_page, &work);
}
