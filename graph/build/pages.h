/* Pages of edges, as a store gives them up, and how to read them.
 *
 * A page is an array of records: an edge's ids, and then its weight if the graph has weights. Ids below 2^32 are
 * packed into one little-endian integer of 4 to 8 bytes, whose low bits are the source less the page's first. Ids
 * below 2^24 so take 5 bytes an edge, and those below 2^28 take 6. A page with larger ids is wide: it holds them as
 * they are. */
#ifndef BARGE_PAGES_H
#define BARGE_PAGES_H

#include "slabs.h"
#include "util/util.h"

#include <barge/graph.h>

#include <stddef.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a record is read as the start of a 64-bit word");

enum {
    FEWEST_ID_BYTES = 4,
    RECORDS_IN_RUN = 8,
    WIDE_ID_BYTES = sizeof(barge_edge),
    MOST_PAGE_EDGES = MOST_PAGE_BYTES / FEWEST_ID_BYTES /* few enough to be unpacked on the stack */
};

typedef struct edge_page {
    const char *records;
    slab *slab; /* null once the page has been discarded */
    uint32_t first_source;
    uint16_t count;
    uint8_t source_bits, id_bytes;
} edge_page;

/* In a list from a binned store, the narrow pages come first and in order of source: a later page's sources, shifted
 * right by `bin_bits`, are no lower. Each source's edges keep the order in which a worker gave them. */
typedef struct page_list {
    slab_pool *pool;
    edge_page *pages;
    size_t count;
    bool weighted;
    unsigned bin_bits;
    uint64_t edges;
    uint64_t lowest_id, highest_id;
} page_list;

/* A copy of what a loop over a page needs, which the compiler can keep in registers. */
typedef struct page_reader {
    const char *records, *end;
    ptrdiff_t to_following; /* to the next page's records, which lie where the hardware cannot guess */
    size_t count, stride, id_bytes;
    uint32_t first_source, source_mask;
    unsigned target_shift;
} page_reader;

static inline barge_range all_pages(const page_list *list) { return (barge_range){.first = 0, .end = list->count}; }

static inline bool is_wide(const edge_page *page) { return page->id_bytes == WIDE_ID_BYTES; }

static inline size_t record_bytes(size_t id_bytes, bool weighted) { return id_bytes + (weighted ? sizeof(double) : 0); }

/* The bit of a narrow record at which the target starts. It lies within the ids' last four bytes. */
static inline unsigned target_position(unsigned source_bits, size_t id_bytes) {
    return (unsigned)barge_max(source_bits, 8 * (id_bytes - sizeof(uint32_t)));
}

static inline page_reader reader_of(const page_list *list, size_t index) {
    const edge_page *page = &list->pages[index];
    const size_t stride = record_bytes(page->id_bytes, list->weighted);
    const unsigned last_bytes = 8 * (page->id_bytes - (unsigned)sizeof(uint32_t));
    return (page_reader){.records = page->records,
                         .end = page->records + page->count * stride,
                         .to_following =
                             (ptrdiff_t)((uintptr_t)page[index + 1 < list->count].records - (uintptr_t)page->records),
                         .count = page->count,
                         .stride = stride,
                         .id_bytes = page->id_bytes,
                         .first_source = page->first_source,
                         .source_mask = (uint32_t)(((uint64_t)1 << page->source_bits) - 1),
                         .target_shift = target_position(page->source_bits, page->id_bytes) - last_bytes};
}

/* The next three take a record of the page, and the first two are for narrow pages. */

static inline size_t source_offset_in(const page_reader *page, const char *record) {
    uint32_t bits;
    memcpy(&bits, record, sizeof bits);
    return bits & page->source_mask;
}

static inline size_t target_in(const page_reader *page, const char *record) {
    uint32_t bits;
    memcpy(&bits, record + page->id_bytes - sizeof bits, sizeof bits);
    return bits >> page->target_shift;
}

static inline double weight_in(const page_reader *page, const char *record) {
    double weight;
    memcpy(&weight, record + page->id_bytes, sizeof weight);
    return weight;
}

static inline double weight_at(const page_reader *page, size_t index) {
    return weight_in(page, page->records + index * page->stride);
}

static inline barge_edge edge_at(const page_reader *page, size_t index) {
    const char *record = page->records + index * page->stride;
    if (page->id_bytes != WIDE_ID_BYTES)
        return (barge_edge){.source = page->first_source + source_offset_in(page, record),
                            .target = target_in(page, record)};
    barge_edge edge;
    memcpy(&edge, record, sizeof edge);
    return edge;
}

/* Asks for the part of the next page that is as far in as `record` is in this one. */
static inline void prefetch_following(const page_reader *page, const char *record) {
    __builtin_prefetch((const void *)((uintptr_t)record + (uintptr_t)page->to_following)); // NOLINT(*-int-to-ptr)
}

/* Runs the statements for each record of a page, with that as the new `record`, and prefetches the next page meanwhile.
 * These loops are bound by their number of instructions, so they are unrolled, to about a cache line of records. */
#define FOR_EACH_RECORD(record, page, ...)                                                                             \
    do {                                                                                                               \
        const char *record = (page)->records;                                                                          \
        for (size_t runs_ = (page)->count / RECORDS_IN_RUN; runs_ > 0; runs_--) {                                      \
            prefetch_following(page, record);                                                                          \
            _Pragma("GCC unroll 8") for (size_t i_ = 0; i_ < RECORDS_IN_RUN; i_++, record += (page)->stride) {         \
                __VA_ARGS__;                                                                                           \
            }                                                                                                          \
        }                                                                                                              \
        for (; record != (page)->end; record += (page)->stride) {                                                      \
            __VA_ARGS__;                                                                                               \
        }                                                                                                              \
    } while (0)

/* How a record is written, which takes a whole word. Functions that take it are inlined, so that `wide` and `weighted`
 * are constants. */
typedef struct record_format {
    bool wide, weighted;
    unsigned source_bits;
    size_t id_bytes;
} record_format;

static inline uint64_t packed_ids(record_format format, barge_edge edge) {
    const uint64_t source_mask = ((uint64_t)1 << format.source_bits) - 1;
    return edge.target << target_position(format.source_bits, format.id_bytes) | (edge.source & source_mask);
}

static inline __attribute__((always_inline)) char *write_record(char *place, record_format format, barge_edge edge,
                                                                const double *weights, size_t index) {
    if (format.wide) {
        memcpy(place, &edge, sizeof edge);
    } else {
        const uint64_t word = packed_ids(format, edge);
        memcpy(place, &word, sizeof word);
    }
    if (format.weighted) memcpy(place + format.id_bytes, &weights[index], sizeof *weights);
    return place + record_bytes(format.id_bytes, format.weighted);
}

typedef struct unpacked_page {
    size_t count;
    union {
        barge_edge edges[MOST_PAGE_EDGES];
        uint64_t ids[2 * MOST_PAGE_EDGES];
    };
    double weights[MOST_PAGE_EDGES / 2]; /* if the list has them; their records are over twice as long */
} unpacked_page;

/* These calls are local. Threads may make the first three at once, for different pages. */
void barge_page_unpack(const page_list *list, size_t index, unpacked_page *unpacked);

/* Gives up a page's memory. */
void barge_page_discard(const page_list *list, size_t index);

/* Unpacks a page, and discards it. */
void barge_page_consume(const page_list *list, size_t index, unpacked_page *unpacked);

/* Discards the pages that are left, and empties the list. */
void barge_pages_release(page_list *list);

#endif
