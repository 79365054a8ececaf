#include "edge_store.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>

enum {
    WIDE_BIN = STORE_BINS, /* holds the wide pages */
    ALL_BINS = STORE_BINS + 1,
    /* Every worker has a page open in every bin. They double in size after so many, which keeps the empty room small
     * beside the edges. */
    PAGES_PER_SIZE = 16,
    FEWEST_PAGE_BYTES = 1024,
    PAGE_SIZES = 3,
    FEW_BINS = 256,       /* the lines that they are filling stay in the first cache */
    CACHED_BIN_BITS = 14, /* such a bin's cursors stay in the second, while its edges are placed */
    BINS_PER_THREAD = 16, /* the bins that threads are working on then hold few of all the edges */
    FIRST_PAGE_ROOM = 64,
    RUN_EDGES = 128,    /* that are packed by vector instructions, and then scattered */
    DECLARED_RUN = 256, /* vertices, that are appended together */
    WRITE_AHEAD = 64    /* bytes */
};

_Static_assert(FEWEST_PAGE_BYTES << (PAGE_SIZES - 1) == MOST_PAGE_BYTES, "the sizes end with the largest");

/* From the lowest to the highest, which is below it if there are none. */
typedef struct id_range {
    uint64_t lowest, highest;
} id_range;

static const id_range no_ids = {.lowest = UINT64_MAX, .highest = 0};

struct store_worker {
    _Alignas(64) char *nexts[ALL_BINS], *ends[ALL_BINS]; /* of the open pages */
    size_t open_pages[ALL_BINS];                         /* their places in `pages` */
    uint8_t pages_so_far[ALL_BINS];                      /* counted until they have their full size */
    unsigned bin_bits, id_bytes;                         /* of the narrow pages that are open */
    int number;
    id_range ids, narrow_sources;
    uint64_t edges;
    edge_page *pages; /* in the order in which they were opened */
    size_t page_count, page_room;
    slab_chunk chunks[SLAB_GROUPS];
};

static id_range joined(id_range a, id_range b) {
    return (id_range){.lowest = barge_min(a.lowest, b.lowest), .highest = barge_max(a.highest, b.highest)};
}

/* Fewer bins are faster to append to, and smaller ones are faster to place. */
unsigned barge_bin_bits_for(const barge_context *context, uint64_t lowest, uint64_t highest) {
    if (lowest > highest) return FEWEST_BIN_BITS;
    const uint64_t for_threads = barge_clamp(BINS_PER_THREAD * (uint64_t)barge_threads(context), FEW_BINS, STORE_BINS);
    unsigned bits = FEWEST_BIN_BITS;
    while ((highest >> bits) - (lowest >> bits) >= (bits < CACHED_BIN_BITS ? for_threads : STORE_BINS)) bits++;
    return bits;
}

void barge_store_init(edge_store *store, barge_context *context, slab_pool *pool, store_kind kind) {
    *store =
        (edge_store){.context = context,
                     .kind = kind,
                     .workers = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(store_worker *))};
    barge_supply_init(&store->supply, context, pool);
}

static store_worker *worker_of(edge_store *store, int number) {
    if (store->workers[number]) return store->workers[number];
    store_worker *made = barge_allocate_zeroed(store->context, 1, sizeof *made);
    if (!made) return NULL;
    made->number = number;
    made->ids = no_ids;
    made->narrow_sources = no_ids;
    store->workers[number] = made;
    return made;
}

void barge_store_release(edge_store *store) {
    if (!store->workers) return;
    for (int number = 0; number < barge_threads(store->context); number++) {
        store_worker *worker = store->workers[number];
        if (!worker) continue;
        barge_supply_close_chunks(&store->supply, worker->chunks);
        barge_pages_release(
            &(page_list){.pool = store->supply.pool, .pages = worker->pages, .count = worker->page_count});
        barge_free(worker);
    }
    barge_supply_close(&store->supply);
    barge_free((void *)store->workers);
    store->workers = NULL;
}

/* Pages are read in order of source, or else in order of worker. */
static size_t group_of_page(const edge_store *store, const store_worker *worker, size_t bin, uint64_t source) {
    if (!store->kind.binned || bin == WIDE_BIN)
        return (size_t)(worker->number * SLAB_GROUPS / barge_threads(store->context));
    return (source >> atomic_load_explicit(&store->group_bits, memory_order_relaxed)) % SLAB_GROUPS;
}

static bool make_room_for_page(const edge_store *store, store_worker *worker) {
    if (worker->page_count < worker->page_room) return true;
    const size_t room = barge_max(2 * worker->page_room, FIRST_PAGE_ROOM);
    edge_page *pages = barge_allocate(store->context, room, sizeof *pages);
    if (!pages) return false;
    if (worker->pages) memcpy(pages, worker->pages, worker->page_count * sizeof *pages);
    barge_free(worker->pages);
    worker->pages = pages;
    worker->page_room = room;
    return true;
}

/* Gives `bin`, to which `source` belongs, an empty page. That counts as full, unless close_pages corrects it. */
__attribute__((noinline)) static bool open_page(edge_store *store, store_worker *worker, size_t bin, uint64_t source) {
    if (!make_room_for_page(store, worker)) return false;
    const size_t bytes = (size_t)FEWEST_PAGE_BYTES << worker->pages_so_far[bin] / PAGES_PER_SIZE;
    slab *holder = NULL;
    const size_t group = group_of_page(store, worker, bin, source);
    char *records = barge_supply_page(&store->supply, worker->chunks, group, bytes, &holder);
    if (!records) return false;

    const unsigned id_bytes = bin == WIDE_BIN ? WIDE_ID_BYTES : worker->id_bytes;
    const unsigned source_bits = bin == WIDE_BIN ? 0 : worker->bin_bits;
    const size_t stride = record_bytes(id_bytes, store->kind.weighted);
    /* The last record is written and read as a whole word too. */
    const size_t count = (bytes - (sizeof(uint64_t) - FEWEST_ID_BYTES)) / stride;
    worker->open_pages[bin] = worker->page_count;
    worker->pages[worker->page_count++] = (edge_page){.records = records,
                                                      .slab = holder,
                                                      .first_source = (uint32_t)(source >> source_bits << source_bits),
                                                      .count = (uint16_t)count,
                                                      .source_bits = (uint8_t)source_bits,
                                                      .id_bytes = (uint8_t)id_bytes};
    worker->nexts[bin] = records;
    worker->ends[bin] = records + count * stride;
    if (bytes < MOST_PAGE_BYTES) worker->pages_so_far[bin]++;
    return true;
}

/* Closes the pages of the bins below `end`. */
static void close_pages(const edge_store *store, store_worker *worker, size_t end) {
    for (size_t bin = 0; bin < end; bin++) {
        if (!worker->nexts[bin]) continue;
        edge_page *page = &worker->pages[worker->open_pages[bin]];
        const size_t bytes = (size_t)(worker->nexts[bin] - page->records);
        page->count = (uint16_t)(bytes / record_bytes(page->id_bytes, store->kind.weighted));
        worker->nexts[bin] = NULL;
        worker->ends[bin] = NULL;
        worker->pages_so_far[bin] = 0;
    }
}

static void note_sources(edge_store *store, store_worker *worker, id_range more) {
    const id_range sources = joined(worker->narrow_sources, more);
    worker->narrow_sources = sources;
    const unsigned wanted = barge_bit_width((sources.highest - sources.lowest) / SLAB_GROUPS);
    unsigned known = store->group_bits;
    while (known < wanted && !atomic_compare_exchange_weak(&store->group_bits, &known, wanted)) continue;
}

/* Widens the worker's bins and records, if its ids have outgrown them. */
static void fit_format(edge_store *store, store_worker *worker, uint64_t highest_target) {
    const id_range sources = worker->narrow_sources;
    const unsigned bin_bits =
        store->kind.binned ? barge_bin_bits_for(store->context, sources.lowest, sources.highest) : 32;
    const unsigned target_bits = store->kind.binned ? barge_bit_width(highest_target) : 32;
    const unsigned id_bytes = (unsigned)barge_max(barge_divide_up(bin_bits + target_bits, 8), FEWEST_ID_BYTES);
    if (bin_bits == worker->bin_bits && id_bytes <= worker->id_bytes) return;
    close_pages(store, worker, STORE_BINS);
    worker->bin_bits = bin_bits;
    worker->id_bytes = (unsigned)barge_max(id_bytes, worker->id_bytes);
}

/* For edges that all belong to one bin, as they do in a sorted file. */
static inline __attribute__((always_inline)) bool append_to_bin(edge_store *store, store_worker *worker, size_t bin,
                                                                record_format format, const barge_edge *edges,
                                                                const double *weights, size_t count) {
    size_t i = 0;
    while (i < count) {
        if (worker->nexts[bin] == worker->ends[bin] && !open_page(store, worker, bin, edges[i].source)) return false;
        char *next = worker->nexts[bin];
        for (const char *end = worker->ends[bin]; i < count && next != end; i++)
            next = write_record(next, format, edges[i], weights, i);
        worker->nexts[bin] = next;
    }
    return true;
}

BARGE_VECTORIZED static void pack_edges(record_format format, const barge_edge *edges, size_t count,
                                        uint64_t *restrict words, uint64_t *restrict bins) {
    for (size_t i = 0; i < count; i++) {
        words[i] = packed_ids(format, edges[i]);
        bins[i] = (edges[i].source >> format.source_bits) % STORE_BINS;
    }
}

static inline __attribute__((always_inline)) bool scatter_to_bins(edge_store *store, store_worker *worker,
                                                                  record_format format, const barge_edge *edges,
                                                                  const double *weights, size_t count) {
    const size_t stride = record_bytes(format.id_bytes, format.weighted);
    for (size_t first = 0; first < count; first += RUN_EDGES) {
        const size_t run = barge_min(count - first, RUN_EDGES);
        uint64_t words[RUN_EDGES];
        uint64_t bins[RUN_EDGES];
        pack_edges(format, edges + first, run, words, bins);
#pragma GCC unroll 8
        for (size_t i = 0; i < run; i++) {
            const size_t bin = bins[i];
            if (__builtin_expect(worker->nexts[bin] == worker->ends[bin], 0) &&
                !open_page(store, worker, bin, edges[first + i].source))
                return false;
            char *place = worker->nexts[bin];
            worker->nexts[bin] = place + stride;
            __builtin_prefetch(place + WRITE_AHEAD, 1);
            memcpy(place, &words[i], sizeof *words);
            if (format.weighted) memcpy(place + format.id_bytes, &weights[first + i], sizeof *weights);
        }
    }
    return true;
}

/* The ranges of a batch's ids. */
typedef struct batch_ids {
    bool is_wide;
    id_range sources, targets;
} batch_ids;

/* Takes the ids as 32-bit halves, for which every vector instruction set has a minimum and a maximum. The ranges are
 * of the low halves, and so are right unless the batch is wide. */
BARGE_VECTORIZED static batch_ids survey_halves(const barge_edge *edges, size_t count) {
    typedef uint32_t __attribute__((may_alias)) half;
    enum { SOURCE_LOW, SOURCE_HIGH, TARGET_LOW, TARGET_HIGH, HALVES, LANES = 4 * HALVES };
    const half *halves = (const half *)edges;
    uint32_t least[LANES];
    uint32_t most[LANES] = {0};
    memset(least, 0xff, sizeof least);
    size_t first = 0;
    for (; first + LANES <= count * HALVES; first += LANES) {
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            const uint32_t value = halves[first + lane];
            least[lane] = value < least[lane] ? value : least[lane];
            most[lane] = value > most[lane] ? value : most[lane];
        }
    }
    id_range ranges[HALVES] = {no_ids, no_ids, no_ids, no_ids};
    for (size_t lane = 0; lane < LANES; lane++)
        ranges[lane % HALVES] = joined(ranges[lane % HALVES], (id_range){.lowest = least[lane], .highest = most[lane]});
    for (size_t i = first; i < count * HALVES; i++)
        ranges[i % HALVES] = joined(ranges[i % HALVES], (id_range){.lowest = halves[i], .highest = halves[i]});
    return (batch_ids){.is_wide = ranges[SOURCE_HIGH].highest > 0 || ranges[TARGET_HIGH].highest > 0,
                       .sources = ranges[SOURCE_LOW],
                       .targets = ranges[TARGET_LOW]};
}

BARGE_VECTORIZED static id_range range_of_wide_ids(const barge_edge *edges, size_t count) {
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = barge_min(lowest, barge_min(edges[i].source, edges[i].target));
        highest = barge_max(highest, barge_max(edges[i].source, edges[i].target));
    }
    return (id_range){.lowest = lowest, .highest = highest};
}

static inline __attribute__((always_inline)) bool append(edge_store *store, store_worker *worker, bool weighted,
                                                         const barge_edge *edges, const double *weights, size_t count) {
    const batch_ids batch = survey_halves(edges, count);
    if (batch.is_wide) {
        worker->ids = joined(worker->ids, range_of_wide_ids(edges, count));
        const record_format format = {.wide = true, .weighted = weighted, .id_bytes = WIDE_ID_BYTES};
        return append_to_bin(store, worker, WIDE_BIN, format, edges, weights, count);
    }
    worker->ids = joined(worker->ids, joined(batch.sources, batch.targets));
    note_sources(store, worker, batch.sources);
    fit_format(store, worker, batch.targets.highest);
    const record_format format = {.weighted = weighted, .source_bits = worker->bin_bits, .id_bytes = worker->id_bytes};
    const uint64_t first_bin = batch.sources.lowest >> format.source_bits;
    if (first_bin == batch.sources.highest >> format.source_bits)
        return append_to_bin(store, worker, first_bin % STORE_BINS, format, edges, weights, count);
    return scatter_to_bins(store, worker, format, edges, weights, count);
}

bool barge_store_append(edge_store *store, int worker, const barge_edge *edges, const double *weights, size_t count) {
    BARGE_ASSERT(worker >= 0 && worker < barge_threads(store->context));
    if (count == 0) return true;
    store_worker *own = worker_of(store, worker);
    if (!own) return false;
    own->edges += count;
    if (store->kind.weighted) return append(store, own, true, edges, weights, count);
    return append(store, own, false, edges, NULL, count);
}

bool barge_store_declare_many(edge_store *store, int worker, const uint64_t *ids, size_t count) {
    for (size_t first = 0; first < count; first += DECLARED_RUN) {
        const size_t run = barge_min(count - first, DECLARED_RUN);
        barge_edge loops[DECLARED_RUN];
        for (size_t i = 0; i < run; i++) loops[i] = (barge_edge){.source = ids[first + i], .target = ids[first + i]};
        if (!barge_store_append(store, worker, loops, NULL, run)) return false;
    }
    return true;
}

bool barge_store_declare_range(edge_store *store, int worker, barge_range ids) {
    for (uint64_t first = ids.first; first < ids.end; first += DECLARED_RUN) {
        uint64_t run[DECLARED_RUN];
        for (size_t i = 0; i < DECLARED_RUN; i++) run[i] = first + i;
        if (!barge_store_declare_many(store, worker, run, barge_min(ids.end - first, DECLARED_RUN))) return false;
    }
    return true;
}

static size_t final_bin(const edge_page *page, unsigned bin_bits, uint64_t lowest_source) {
    return is_wide(page) ? WIDE_BIN : ((uint64_t)page->first_source >> bin_bits) - (lowest_source >> bin_bits);
}

/* A counting sort of the workers' pages by the bins that cover all their sources. */
bool barge_store_take(edge_store *store, page_list *list) {
    barge_context *context = store->context;
    barge_pages_release(list);
    /* Those that exist move to the front. */
    size_t workers = 0;
    for (int number = 0; number < barge_threads(context); number++) {
        store_worker *worker = store->workers[number];
        store->workers[number] = NULL;
        if (worker) store->workers[workers++] = worker;
    }
    page_list taken = {.pool = store->supply.pool, .weighted = store->kind.weighted};
    id_range ids = no_ids;
    id_range sources = no_ids;
    for (size_t index = 0; index < workers; index++) {
        const store_worker *worker = store->workers[index];
        taken.count += worker->page_count;
        taken.edges += worker->edges;
        ids = joined(ids, worker->ids);
        sources = joined(sources, worker->narrow_sources);
    }
    taken.lowest_id = ids.lowest;
    taken.highest_id = ids.highest;
    taken.bin_bits = store->kind.binned ? barge_bin_bits_for(store->context, sources.lowest, sources.highest) : 32;
    BARGE_SCOPED uint64_t *cursors = barge_allocate_zeroed(context, workers * ALL_BINS, sizeof *cursors);
    taken.pages = cursors ? barge_allocate(context, taken.count, sizeof *taken.pages) : NULL;
    if (!taken.pages) return false;

#pragma omp parallel num_threads(barge_team(context, taken.count * sizeof(edge_page)))
    {
#pragma omp for schedule(static)
        for (size_t index = 0; index < workers; index++) {
            store_worker *worker = store->workers[index];
            close_pages(store, worker, ALL_BINS);
            barge_supply_close_chunks(&store->supply, worker->chunks);
            for (size_t i = 0; i < worker->page_count; i++)
                cursors[index * ALL_BINS + final_bin(&worker->pages[i], taken.bin_bits, sources.lowest)]++;
        }
#pragma omp single
        barge_scan_parts(cursors, workers, ALL_BINS, ALL_BINS, NULL);
#pragma omp for schedule(static) nowait
        for (size_t index = 0; index < workers; index++) {
            store_worker *worker = store->workers[index];
            for (size_t i = 0; i < worker->page_count; i++) {
                const size_t bin = final_bin(&worker->pages[i], taken.bin_bits, sources.lowest);
                taken.pages[cursors[index * ALL_BINS + bin]++] = worker->pages[i];
            }
            barge_free(worker->pages);
            barge_free(worker);
            store->workers[index] = NULL;
        }
    }
    barge_supply_close(&store->supply);
    store->group_bits = 0;
    *list = taken;
    return true;
}

typedef struct rewriting {
    const page_list *list;
    size_t first_page;
    edge_store *into;
    id_rewriter *rewrite;
    void *user;
} rewriting;

static void rewrite_page(int worker, uint64_t item, void *user) {
    const rewriting *work = user;
    if (barge_failed(work->into->context)) return;
    unpacked_page page;
    barge_page_consume(work->list, work->first_page + item, &page);
    if (work->rewrite) work->rewrite(page.ids, 2 * page.count, work->user);
    barge_store_append(work->into, worker, page.edges, page.weights, page.count);
}

void barge_store_rewrite(const page_list *list, barge_range pages, edge_store *into, id_rewriter *rewrite, void *user) {
    rewriting work = {.list = list, .first_page = pages.first, .into = into, .rewrite = rewrite, .user = user};
    const uint64_t count = pages.end - pages.first;
    const uint64_t run = barge_clamp(count / (uint64_t)barge_threads(into->context), 1, PAGES_AT_A_TIME);
    barge_deal(into->context, barge_min(count * MOST_PAGE_EDGES, list->edges), count, run, rewrite_page, &work);
}
