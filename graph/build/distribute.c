/* Range partitioning: each rank gets a range of ids with about the same number of out-edges, as a sample of the edges
 * tells. Ranges keep whatever locality the ids have, and any rank can tell an id's owner without a table. */
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/mailbox.h>
#include <barge/memory.h>

enum {
    SAMPLES_PER_RANK = 1 << 15, /* gives ranges that are even to about a per cent */
    FEW_RANKS = 4,              /* up to which a pass over a page for each rank beats a search for each edge */
    CACHE_LINE = 64
};

/* Takes every `stride`th edge, with its source as the key, and returns how many. */
static size_t sample_pages(const edge_store *store, const page_list *pages, uint64_t stride, barge_pair *samples) {
    size_t count = 0;
    uint64_t index = 0;
    for (size_t i = 0; i < pages->count; i++) {
        const edge_page *page = pages->pages[i];
        for (; index < page->count; index += stride) {
            const barge_edge edge = page_edge(store, page, index);
            samples[count++] = (barge_pair){.key = edge.source, .value = edge.target};
        }
        index -= page->count;
    }
    return count;
}

/* The most of the sorted samples that have one source. */
static uint64_t longest_run(const barge_pair *samples, size_t count) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        if (samples[i].key == samples[i - longest].key) longest++;
    return longest;
}

/* Gives each of the sorted samples the id at which its edge will be swept, and a hash for a value. The edges of a
 * dominant source will be swept by their targets' owners, so they count there. */
static void place_samples(barge_pair *samples, size_t count, uint64_t dominant_samples) {
    size_t first = 0;
    while (first < count) {
        size_t end = first;
        while (end < count && samples[end].key == samples[first].key) end++;
        const bool is_dominant = end - first >= dominant_samples;
        for (size_t i = first; i < end; i++) {
            const barge_edge edge = {.source = samples[i].key, .target = samples[i].value};
            samples[i] = (barge_pair){.key = is_dominant ? edge.target : edge.source,
                                      .value = barge_mix(edge.source + barge_mix(edge.target) + i)};
        }
        first = end;
    }
}

static barge_status choose_ranges(const graph_build *build, uint64_t *first_ids) {
    barge_context *context = build->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t own_edges = build->pages.edges + build->declared_pages.edges;
    uint64_t edges = own_edges;
    BARGE_TRY(barge_reduce(context, &edges, 1, BARGE_UINT64, BARGE_SUM));

    const uint64_t stride = edges / (ranks * SAMPLES_PER_RANK) + 1;
    BARGE_SCOPED barge_pair *samples = barge_allocate(context, own_edges / stride + 2, sizeof *samples);
    BARGE_SCOPED barge_pair *splitters = barge_allocate(context, ranks, sizeof *splitters);
    size_t count = 0;
    if (samples) {
        count += sample_pages(&build->store, &build->pages, stride, samples);
        count += sample_pages(&build->declared, &build->declared_pages, stride, samples + count);
    }
    /* The samples have to meet only to show dominant sources, and mostly each rank's own rule those out. */
    const uint64_t dominant_samples = barge_divide_up(dominant_degree(edges, ranks), stride);
    uint64_t most_of_one_source =
        samples && barge_sort(context, samples, count, count) ? longest_run(samples, count) : 0;
    BARGE_TRY(barge_reduce(context, &most_of_one_source, 1, BARGE_UINT64, BARGE_SUM));
    if (most_of_one_source >= dominant_samples) BARGE_TRY(barge_sort_across(context, &samples, &count, UINT64_MAX));
    place_samples(samples, count, dominant_samples);
    barge_sort(context, samples, count, count);
    BARGE_TRY(barge_splitters_find(context, samples, count, splitters));

    /* A splitter that falls among a source's edges moves to the nearer end of them; the hash tells which. */
    for (size_t rank = 1; rank < ranks; rank++) {
        const barge_pair splitter = splitters[rank];
        const bool moves_up = splitter.value > UINT64_MAX / 2 && splitter.key < UINT64_MAX;
        first_ids[rank] = barge_max(splitter.key + moves_up, first_ids[rank - 1]);
    }
    return BARGE_OK;
}

/* Edges or declared vertices on their way to their owners. A record is the two ids, and then the weight if there is
 * one. */
typedef struct shipment {
    const graph_build *build;
    edge_store *store;
    page_list *pages;
    bool is_narrow; /* all ids fit 32 bits, and travel so */
} shipment;

static size_t id_bytes(const shipment *goods) { return goods->is_narrow ? sizeof(half_edge) : sizeof(barge_edge); }

/* It is inlined so that the records have constant sizes. */
static inline __attribute__((always_inline)) barge_status send_edges(const shipment *goods, barge_outbox *outbox,
                                                                     const edge_page *page, size_t ids_size) {
    const uint64_t *first_ids = goods->build->first_ids;
    const uint32_t ranks = (uint32_t)barge_ranks(goods->build->context);
    const double *weights = page_weights(goods->store, page);
    const uint32_t count = page->count;
    barge_edge edges[MOST_PAGE_EDGES];
    barge_page_read(goods->store, page, edges);
    for (size_t i = 0; i < count; i++) {
        const half_edge narrow = {.source = (uint32_t)edges[i].source, .target = (uint32_t)edges[i].target};
        const barge_address owner = {.rank = barge_range_owner(first_ids, ranks, edges[i].source)};
        char record[sizeof(barge_edge) + sizeof(double)];
        memcpy(record, ids_size == sizeof narrow ? (const void *)&narrow : &edges[i], ids_size);
        if (weights) {
            memcpy(record + ids_size, &weights[i], sizeof *weights);
            BARGE_TRY(barge_send(outbox, owner, record, ids_size + sizeof *weights));
        } else {
            BARGE_TRY(barge_send(outbox, owner, record, ids_size));
        }
    }
    return BARGE_OK;
}

/* The usual page, with narrow ids and no weights, for a few ranks: each one's edges are picked out without a branch. */
static barge_status send_plain_edges(const graph_build *build, barge_outbox *outbox, const edge_page *page) {
    const half_edge *edges = page_low_halves(page);
    const uint32_t ranks = (uint32_t)barge_ranks(build->context);
    const uint32_t count = page->count;
    half_edge picked[MOST_PAGE_EDGES + 1];
    for (uint32_t rank = 0; rank < ranks; rank++) {
        const uint64_t first = build->first_ids[rank];
        const uint64_t end = rank + 1 < ranks ? build->first_ids[rank + 1] : UINT64_MAX;
        size_t found = 0;
#pragma GCC unroll 8
        for (uint32_t i = 0; i < count; i++) {
            picked[found] = edges[i];
            found += edges[i].source - first < end - first;
        }
        BARGE_TRY(barge_send_array(outbox, rank, picked, found));
    }
    return BARGE_OK;
}

static barge_status send_page(barge_outbox *outbox, uint64_t item, void *user) {
    const shipment *goods = user;
    edge_page *page = goods->pages->pages[item];
    const char *following = (const char *)page_after(goods->pages, item);
    for (size_t offset = 0; offset < goods->store->page_edges * sizeof(half_edge); offset += CACHE_LINE)
        __builtin_prefetch(following + offset, 0, 2);
    barge_status status;
    if (!goods->is_narrow)
        status = send_edges(goods, outbox, page, sizeof(barge_edge));
    else if (goods->store->weighted || barge_ranks(goods->build->context) > FEW_RANKS)
        status = send_edges(goods, outbox, page, sizeof(half_edge));
    else
        status = send_plain_edges(goods->build, outbox, page);
    /* What arrives takes the place of what has left. */
    barge_store_recycle(goods->store, outbox->worker, page);
    return status;
}

static barge_status store_arrivals(barge_batch batch, void *user) {
    const shipment *goods = user;
    const bool is_narrow = goods->is_narrow;
    const size_t record_size = batch.framing.record_size;
    barge_edge edges[MOST_PAGE_EDGES];
    double weights[MOST_PAGE_EDGES];
    while (batch.next < batch.end) {
        const size_t count = barge_min((size_t)(batch.end - batch.next) / record_size, MOST_PAGE_EDGES);
        for (size_t i = 0; i < count; i++) {
            const void *record = batch.next + i * record_size;
            const half_edge *narrow = record;
            edges[i] = is_narrow ? (barge_edge){.source = narrow->source, .target = narrow->target}
                                 : *(const barge_edge *)record;
        }
        if (goods->store->weighted)
            for (size_t i = 0; i < count; i++)
                memcpy(&weights[i], batch.next + i * record_size + id_bytes(goods), sizeof *weights);
        if (!barge_store_append(goods->store, batch.worker, edges, weights, count)) return BARGE_ERROR_MEMORY;
        batch.next += count * record_size;
    }
    return BARGE_OK;
}

/* Replaces `pages` by those of the edges that this rank owns. */
static barge_status send_to_owners(const graph_build *build, edge_store *store, page_list *pages) {
    shipment goods = {.build = build, .store = store, .pages = pages, .is_narrow = build->highest_id <= UINT32_MAX};
    const barge_mailbox_spec spec = {.record_size = id_bytes(&goods) + (store->weighted ? sizeof(double) : 0),
                                     .handler = store_arrivals,
                                     .user = &goods};
    BARGE_TRY(barge_post(build->context, &spec, pages->count, send_page));
    barge_store_take(store, pages);
    return barge_agree(build->context, "barge_builder_finish");
}

barge_status barge_build_distribute(graph_build *build, const uint64_t *first_ids) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    const size_t ranks = (size_t)barge_ranks(context);
    graph->owners = OWNERS_BY_RANGE;
    graph->first_ids = barge_allocate_zeroed(context, ranks, sizeof *graph->first_ids);
    build->first_ids = graph->first_ids;
    barge_store_take(&build->store, &build->pages);
    barge_store_take(&build->declared, &build->declared_pages);

    /* With its bits flipped, the lowest id is a maximum too. */
    enum { NOT_LOWEST, HIGHEST, DECLARED, FACTS };
    uint64_t most[FACTS] = {[NOT_LOWEST] = ~barge_min(build->pages.lowest_id, build->declared_pages.lowest_id),
                            [HIGHEST] = barge_max(build->pages.highest_id, build->declared_pages.highest_id),
                            [DECLARED] = build->declared_pages.edges};
    BARGE_TRY(barge_reduce(context, most, FACTS, BARGE_UINT64, BARGE_MAX));
    build->highest_id = most[HIGHEST];
    build->lowest_id = barge_min(~most[NOT_LOWEST], most[HIGHEST]);
    if (ranks == 1) return BARGE_OK;

    if (first_ids)
        memcpy(graph->first_ids, first_ids, ranks * sizeof *first_ids);
    else
        BARGE_TRY(choose_ranges(build, graph->first_ids));
    BARGE_TRY(send_to_owners(build, &build->store, &build->pages));
    return most[DECLARED] > 0 ? send_to_owners(build, &build->declared, &build->declared_pages) : BARGE_OK;
}
