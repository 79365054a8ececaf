/* Reads the pages to find each key's out-degree, and which keys are vertices.
 *
 * A bin's sources are its own, so threads count without atomics. A bin with too many edges for one thread, such as a
 * hub's, is cut into parts that count apart. Most vertices are sources, so those are marked first, from their degrees.
 * The targets then only have to be looked up in the one bit set, and only until no key is left. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>

enum {
    PARTS_PER_THREAD = 2,        /* a bin is cut if it has more than such a share of all pages */
    FEWEST_PART_PAGES = 32,      /* less is not worth a thread's turn */
    LOCALITY_SAMPLE = 1 << 18,   /* edges; enough to tell their share to a few per cent */
    PAGES_MARKED_AT_A_TIME = 32, /* by one thread */
};

void barge_build_tables(graph_build *build, unsigned fewest_bin_bits) {
    build->own_keys = barge_build_keys_of_rank(build, barge_rank(build->context));
    const uint64_t lowest = build->key_base + build->own_keys.first;
    const uint64_t highest = build->key_base + barge_max(build->own_keys.end, build->own_keys.first + 1) - 1;
    build->bin_bits = (unsigned)barge_max(barge_bin_bits_for(build->context, lowest, highest), fewest_bin_bits);
    build->bin_count = (highest >> build->bin_bits) - (lowest >> build->bin_bits) + 1;
    /* Whole words of `present` are made from it. */
    const size_t words = barge_bits_words(build->keys);
    build->degree_of_key = barge_allocate_zeroed(build->context, words * BARGE_WORD_BITS, sizeof(uint32_t));
    barge_touch(build->context, build->degree_of_key);
    barge_free(build->present);
    build->present = barge_allocate_zeroed(build->context, words, sizeof *build->present);
}

static size_t first_page_of_bin(const graph_build *build, size_t bin) {
    const page_list *list = &build->pages;
    const uint64_t first_bin = (build->key_base + build->own_keys.first) >> build->bin_bits;
    size_t index;
    BARGE_BISECT(index, 0, list->count, (uint64_t)list->pages[index].first_source >> build->bin_bits < first_bin + bin);
    return index;
}

static void cut_parts(graph_build *build) {
    barge_context *context = build->context;
    const size_t threads = (size_t)barge_threads(context);
    const size_t part_pages = barge_max(build->pages.count / (PARTS_PER_THREAD * threads), FEWEST_PART_PAGES);
    const size_t most_parts = build->bin_count + build->pages.count / part_pages;
    build->parts = barge_allocate(context, most_parts, sizeof *build->parts);
    if (!build->parts) return;
    size_t first = 0;
    for (size_t bin = 0; bin < build->bin_count; bin++) {
        const size_t pages = first_page_of_bin(build, bin + 1) - first;
        const size_t parts = pages == 0 ? 0 : barge_max((pages + part_pages / 2) / part_pages, 1);
        for (size_t part = 0; part < parts; part++) {
            const barge_range share = barge_range_even(pages, part, parts);
            build->parts[build->part_count++] = (bin_part){
                .bin = bin, .pages = {.first = first + share.first, .end = first + share.end}, .is_first = part == 0};
        }
        first += pages;
    }
    BARGE_ASSERT(first == build->pages.count && build->part_count <= most_parts);
}

/* In a sorted file, edge after edge has the same source, and each count would wait for the last. So the page's quarters
 * are counted side by side. `counts` is by the sources' offsets plus `first`. */
static inline void count_page(const page_reader *page, uint32_t *counts, size_t first) {
    const size_t quarter = page->count / 4 * page->stride;
    const char *end = page->records + quarter;
    for (const char *record = page->records; record != end; record += page->stride) {
        prefetch_following(page, page->records + 4 * (record - page->records));
        for (size_t i = 0; i < 4; i++) counts[first + source_offset_in(page, record + i * quarter)]++;
    }
    for (const char *record = page->records + 4 * quarter; record != page->end; record += page->stride)
        counts[first + source_offset_in(page, record)]++;
}

static void count_part(const graph_build *build, bin_part *part) {
    const barge_range keys = keys_of_bin(build, part->bin);
    uint32_t *counts = build->degree_of_key + keys.first;
    if (!part->is_first) {
        part->edges_before = barge_allocate_zeroed(build->context, keys.end - keys.first, sizeof *counts);
        counts = part->edges_before;
        if (!counts) return;
    }
    uint64_t edges = 0;
    for (size_t index = part->pages.first; index < part->pages.end; index++) {
        const page_reader page = reader_of(&build->pages, index);
        /* The page's range may start before the rank's. */
        const size_t first = (size_t)page.first_source - build->key_base - keys.first;
        count_page(&page, counts, first);
        edges += page.count;
    }
    part->edges = edges;
}

/* Marks the keys that have a degree, in whole words, and returns the sum of the degrees. */
BARGE_VECTORIZED static uint64_t mark_sources(const graph_build *build, barge_range keys) {
    uint64_t sum = 0;
    for (uint64_t word = keys.first / BARGE_WORD_BITS; word * BARGE_WORD_BITS < keys.end; word++) {
        const uint32_t *degrees = build->degree_of_key + word * BARGE_WORD_BITS;
        uint8_t is_source[BARGE_WORD_BITS];
        for (size_t i = 0; i < BARGE_WORD_BITS; i++) {
            is_source[i] = degrees[i] > 0;
            sum += degrees[i];
        }
        build->present[word] = barge_bits_of_bytes(is_source, 1);
    }
    return sum;
}

/* Adds the counts of a bin's later parts to those of its `first`, and marks its sources. */
static void finish_bin(const graph_build *build, const bin_part *first) {
    const barge_range keys = keys_of_bin(build, first->bin);
    uint32_t *degrees = build->degree_of_key + keys.first;
    uint64_t edges = first->edges;
    for (const bin_part *part = first + 1; part < build->parts + build->part_count && !part->is_first; part++) {
        for (size_t i = 0; i < keys.end - keys.first; i++) {
            const uint32_t before = degrees[i];
            degrees[i] = before + part->edges_before[i];
            part->edges_before[i] = before;
        }
        edges += part->edges;
    }
    /* A degree that has wrapped round is missing from the sum. */
    if (mark_sources(build, keys) != edges) barge_build_refuse_degree(build, keys);
}

void barge_build_refuse_degree(const graph_build *build, barge_range keys) {
    barge_fail(build->context, BARGE_ERROR_LIMIT, "a vertex with an id from %llu to %llu has 2^32 out-edges or more",
               (unsigned long long)id_of_key(build, keys.first), (unsigned long long)id_of_key(build, keys.end - 1));
}

static bool samples_show_locality(const page_list *list) {
    const size_t stride = list->edges / LOCALITY_SAMPLE + 1;
    uint64_t edges = 0;
    uint64_t short_edges = 0;
    for (size_t index = 0; index < list->count; index += stride) {
        const page_reader page = reader_of(list, index);
        for (size_t i = 0; i < page.count; i++) {
            const barge_edge edge = edge_at(&page, i);
            short_edges += is_short_edge((uint32_t)edge.source, (uint32_t)edge.target);
        }
        edges += page.count;
    }
    return shows_locality(short_edges, edges);
}

void barge_build_degrees(graph_build *build) {
    barge_context *context = build->context;
    if (barge_failed(context)) return;
    barge_pool_empty(&build->pool);
    barge_build_tables(build, build->pages.bin_bits);
    cut_parts(build);
    if (barge_failed(context)) return;
#pragma omp parallel num_threads(barge_team(context, build->pages.edges))
    {
#pragma omp single nowait
        build->graph->has_locality = samples_show_locality(&build->pages);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < build->part_count; i++)
            if (!barge_failed(context)) count_part(build, &build->parts[i]);
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < build->part_count; i++)
            if (build->parts[i].is_first && !barge_failed(context)) finish_bin(build, &build->parts[i]);
    }
}

/* Marks the `ids`, which it overwrites, and returns how many marks were new. Those that are marked already are dropped
 * first, by reads that do not wait for each other. */
static uint64_t mark_ids(const graph_build *build, uint32_t *ids, size_t count) {
    uint64_t *present = build->present;
    const uint32_t base = build->key_base;
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t key = ids[i] - base;
        ids[left] = key;
        left += !barge_bits_test_atomic(present, key);
    }
    for (size_t i = 0; i < left; i++) __builtin_prefetch(&present[ids[i] / BARGE_WORD_BITS], 1);
    uint64_t marked = 0;
    for (size_t i = 0; i < left; i++) marked += barge_bits_claim_atomic(present, ids[i]);
    return marked;
}

/* Marks those of a page's ends that are not in `known`, and returns how many marks were new. */
static uint64_t mark_page(const graph_build *build, size_t index, const uint64_t *known, bool marks_sources) {
    const page_reader page = reader_of(&build->pages, index);
    const size_t first_word = build->key_base / BARGE_WORD_BITS;
    uint32_t ids[2 * MOST_PAGE_EDGES];
    size_t count = 0;
    /* A run's targets are written, and move the list on unless all are known, which spares most branches. */
    uint64_t all_known = 1;
    size_t in_run = 0;
    FOR_EACH_RECORD(record, &page, {
        const size_t target = target_in(&page, record);
        ids[count + in_run++] = (uint32_t)target;
        all_known &= known[target / BARGE_WORD_BITS - first_word] >> target % BARGE_WORD_BITS;
        if (in_run == RECORDS_IN_RUN) {
            if (!all_known) count += RECORDS_IN_RUN;
            all_known = 1;
            in_run = 0;
        }
    });
    count += in_run;
    for (size_t i = 0; marks_sources && i < page.count; i++) ids[count++] = (uint32_t)edge_at(&page, i).source;
    return mark_ids(build, ids, count);
}

void barge_build_mark_ends(graph_build *build, bool marks_sources) {
    barge_context *context = build->context;
    if (barge_failed(context)) return;
    const uint64_t ids = build->highest_id - build->lowest_id + 1;
    _Atomic uint64_t unmarked = ids - barge_build_count_vertices(build, (barge_range){.first = 0, .end = build->keys});
    if (unmarked == 0) return;
    /* A write takes its cache line from all other cores, so most targets are found in a copy that nobody writes. */
    const size_t words = barge_bits_words(build->keys);
    BARGE_SCOPED uint64_t *known = barge_allocate(context, words, sizeof *known);
    if (!known) return;
    memcpy(known, build->present, words * sizeof *known);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, build->pages.edges))
    for (size_t first = 0; first < build->pages.count; first += PAGES_MARKED_AT_A_TIME) {
        if (unmarked == 0 || barge_failed(context)) continue;
        uint64_t marked = 0;
        for (size_t index = first; index < barge_min(first + PAGES_MARKED_AT_A_TIME, build->pages.count); index++)
            marked += mark_page(build, index, known, marks_sources);
        if (marked > 0) unmarked -= marked;
    }
}
