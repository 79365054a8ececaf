/* Range partitioning: each rank gets a range of ids with about the same number of out-edges. Ranges keep whatever
 * locality the ids have, and any rank can tell an id's owner without a table. */
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/mailbox.h>
#include <barge/memory.h>

enum { SAMPLES_PER_RANK = 1 << 15, FEW_RANKS = 4 };

/* Edges or declared vertices on their way to their owners. */
typedef struct shipment {
    graph_build *build;
    edge_store *store;
    page_list *pages;
} shipment;

static size_t sample_pages(const edge_store *store, const page_list *pages, uint64_t stride, barge_pair *samples) {
    size_t count = 0;
    uint64_t index = 0;
    for (size_t i = 0; i < pages->count; i++) {
        const edge_page *page = pages->pages[i];
        for (; index < page->count; index += stride) {
            const barge_edge edge = page_edge(store, page, index);
            samples[count++] = (barge_pair){edge.source, edge.target};
        }
        index -= page->count;
    }
    return count;
}

/* The edges of a dominant source will be swept by their targets' owners, so they count there. The samples are sorted.
 */
static void place_samples(barge_pair *samples, size_t count, uint64_t dominant_samples) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && samples[end].key == samples[first].key) end++;
        for (size_t i = first; i < end; i++)
            samples[i] = (barge_pair){end - first < dominant_samples ? samples[i].key : samples[i].value,
                                      barge_mix(samples[i].key + barge_mix(samples[i].value) + i)};
    }
}

static barge_status choose_ranges(graph_build *build) {
    barge_context *context = build->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t own_edges = build->pages.edges + build->declared_pages.edges;
    uint64_t edges = own_edges;
    barge_status status = barge_reduce(context, &edges, 1, BARGE_UINT64, BARGE_SUM);
    if (status != BARGE_OK) return status;
    const uint64_t stride = edges / (ranks * SAMPLES_PER_RANK) + 1;
    barge_pair *samples = barge_allocate(context, own_edges / stride + 2, sizeof *samples);
    barge_pair *splitters = barge_allocate(context, ranks, sizeof *splitters);
    size_t count = samples ? sample_pages(&build->store, &build->pages, stride, samples) : 0;
    if (samples) count += sample_pages(&build->declared, &build->declared_pages, stride, samples + count);
    status = barge_sort_across(context, &samples, &count, UINT64_MAX);
    if (status == BARGE_OK) {
        place_samples(samples, count, barge_divide_up(dominant_degree(edges, ranks), stride));
        barge_sort(context, samples, count, count);
        status = barge_splitters_find(context, samples, count, splitters);
    }
    /* A splitter that falls among a source's edges moves to the nearer end of them; the hash tells which. */
    for (size_t rank = 1; status == BARGE_OK && rank < ranks; rank++) {
        const uint64_t id = splitters[rank].key + (splitters[rank].value >> 63 && splitters[rank].key < UINT64_MAX);
        build->graph->first_ids[rank] = barge_max(id, build->graph->first_ids[rank - 1]);
    }
    barge_free(samples);
    barge_free(splitters);
    return status;
}

/* A record is the ids, in 32 bits each where all fit, and then the weight if there is one. */
static size_t id_bytes(const graph_build *build) {
    return build->highest_id > UINT32_MAX ? sizeof(barge_edge) : sizeof(half_edge);
}

static inline __attribute__((always_inline)) barge_status
send_edges(const shipment *goods, barge_outbox *outbox, const edge_page *page, size_t ids_size, const double *weights) {
    const graph_build *build = goods->build;
    const uint64_t *first_ids = build->graph->first_ids;
    const uint32_t ranks = (uint32_t)barge_ranks(build->context), count = page->count;
    barge_edge edges[MOST_PAGE_EDGES];
    barge_page_read(goods->store, page, edges);
    for (size_t i = 0; i < count; i++) {
        const half_edge narrow = {(uint32_t)edges[i].source, (uint32_t)edges[i].target};
        char record[sizeof(barge_edge) + sizeof(double)];
        memcpy(record, ids_size == sizeof narrow ? (const void *)&narrow : &edges[i], ids_size);
        if (weights) memcpy(record + ids_size, &weights[i], sizeof *weights);
        const barge_address owner = {barge_range_owner(first_ids, ranks, edges[i].source), 0};
        const barge_status status = weights ? barge_send(outbox, owner, record, ids_size + sizeof *weights)
                                            : barge_send(outbox, owner, record, ids_size);
        if (status != BARGE_OK) return status;
    }
    return BARGE_OK;
}

/* The usual page, with narrow ids and no weights, for a few ranks: each one's edges are picked out without a branch. */
static barge_status send_plain_edges(const graph_build *build, barge_outbox *outbox, const edge_page *page) {
    const half_edge *edges = page_low_halves(page);
    const uint64_t *first_ids = build->graph->first_ids;
    const uint32_t ranks = (uint32_t)barge_ranks(build->context), count = page->count;
    half_edge picked[MOST_PAGE_EDGES + 1];
    barge_status status = BARGE_OK;
    for (uint32_t rank = 0; rank < ranks && status == BARGE_OK; rank++) {
        const uint64_t first = first_ids[rank], width = (rank + 1 < ranks ? first_ids[rank + 1] : UINT64_MAX) - first;
        size_t found = 0;
#pragma GCC unroll 8
        for (uint32_t i = 0; i < count; i++) {
            picked[found] = edges[i];
            found += edges[i].source - first < width;
        }
        status = barge_send_array(outbox, rank, picked, found);
    }
    return status;
}

static barge_status send_page(barge_outbox *outbox, uint64_t item, void *user) {
    const shipment *goods = user;
    const graph_build *build = goods->build;
    edge_page *page = goods->pages->pages[item];
    const double *weights = page_weights(goods->store, page);
    const bool is_narrow = id_bytes(build) == sizeof(half_edge);
    const char *following = (const char *)page_after(goods->pages, item);
    for (size_t offset = 0; offset < goods->store->page_edges * sizeof(half_edge); offset += 64)
        __builtin_prefetch(following + offset, 0, 2);
    const barge_status status = is_narrow && !goods->store->weighted && barge_ranks(build->context) <= FEW_RANKS
                                    ? send_plain_edges(build, outbox, page)
                                : is_narrow ? send_edges(goods, outbox, page, sizeof(half_edge), weights)
                                            : send_edges(goods, outbox, page, sizeof(barge_edge), weights);
    barge_store_recycle(goods->store, outbox->worker, page);
    return status;
}

static barge_status store_arrivals(barge_batch batch, void *user) {
    const shipment *goods = user;
    const graph_build *build = goods->build;
    const size_t ids_size = id_bytes(build), record_size = batch.framing.record_size;
    barge_edge edges[MOST_PAGE_EDGES];
    double weights[MOST_PAGE_EDGES];
    while (batch.next < batch.end) {
        const size_t count = barge_min((size_t)(batch.end - batch.next) / record_size, MOST_PAGE_EDGES);
        for (size_t i = 0; i < count; i++) {
            const half_edge *narrow = (const half_edge *)(batch.next + i * record_size);
            edges[i] = ids_size == sizeof *narrow ? (barge_edge){narrow->source, narrow->target}
                                                  : *(const barge_edge *)(batch.next + i * record_size);
        }
        for (size_t i = 0; record_size > ids_size && i < count; i++)
            memcpy(&weights[i], batch.next + i * record_size + ids_size, sizeof *weights);
        if (!barge_store_append(goods->store, batch.worker, edges, weights, count)) return BARGE_ERROR_MEMORY;
        batch.next += count * record_size;
    }
    return BARGE_OK;
}

static barge_status send_to_owners(shipment *goods) {
    const graph_build *build = goods->build;
    const barge_mailbox_spec spec = {.record_size = id_bytes(build) + (goods->store->weighted ? sizeof(double) : 0),
                                     .handler = store_arrivals,
                                     .user = goods};
    const barge_status status = barge_post(build->context, &spec, goods->pages->count, send_page);
    if (status != BARGE_OK) return status;
    barge_store_take(goods->store, goods->pages);
    return barge_agree(build->context, "barge_builder_finish");
}

barge_status barge_build_distribute(graph_build *build, const uint64_t *first_ids) {
    barge_context *context = build->context;
    build->graph->first_ids = barge_allocate_zeroed(context, (size_t)barge_ranks(context), sizeof(uint64_t));
    barge_store_take(&build->store, &build->pages);
    barge_store_take(&build->declared, &build->declared_pages);
    uint64_t extremes[] = {~barge_min(build->pages.lowest_id, build->declared_pages.lowest_id),
                           barge_max(build->pages.highest_id, build->declared_pages.highest_id),
                           build->declared_pages.edges};
    barge_status status = barge_reduce(context, extremes, 3, BARGE_UINT64, BARGE_MAX);
    build->lowest_id = barge_min(~extremes[0], extremes[1]);
    build->highest_id = extremes[1];
    if (status != BARGE_OK || barge_ranks(context) == 1) return status;
    if (first_ids)
        memcpy(build->graph->first_ids, first_ids, (size_t)barge_ranks(context) * sizeof *first_ids);
    else
        status = choose_ranges(build);
    if (status == BARGE_OK) status = send_to_owners(&(shipment){build, &build->store, &build->pages});
    if (status == BARGE_OK && extremes[2] > 0)
        status = send_to_owners(&(shipment){build, &build->declared, &build->declared_pages});
    return status;
}
