/* Range partitioning: each rank gets a range of ids with about the same number of out-edges, as a sample of the edges
 * tells. Ranges keep whatever locality the ids have, and any rank can tell an id's owner without a table. */
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { SAMPLES_PER_RANK = 1 << 15 }; /* gives ranges that are even to about a per cent */

/* Takes every `stride`th edge, with its source as the key, and returns how many. */
static size_t sample_pages(const page_list *pages, uint64_t stride, barge_pair *samples) {
    size_t count = 0;
    uint64_t index = 0;
    for (size_t i = 0; i < pages->count; i++) {
        const page_reader page = reader_of(pages, i);
        for (; index < page.count; index += stride) {
            const barge_edge edge = edge_at(&page, index);
            samples[count++] = (barge_pair){.key = edge.source, .value = edge.target};
        }
        index -= page.count;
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
        count += sample_pages(&build->pages, stride, samples);
        count += sample_pages(&build->declared_pages, stride, samples + count);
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
    BARGE_TRY(barge_build_send_to_owners(build, &build->store, &build->pages));
    return most[DECLARED] > 0 ? barge_build_send_to_owners(build, &build->declared, &build->declared_pages) : BARGE_OK;
}
