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

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a record is read as the start of a 64-bit word");

enum {
    FEWEST_ID_BYTES = 4,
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

/* A copy of what a loop over a narrow page needs, which the compiler can keep in registers. */
typedef struct page_reader {
    const char *records;
    const char *following; /* the next page's, which lie where the hardware cannot guess */
    size_t count, stride, id_bytes;
    uint64_t id_mask;
    uint32_t first_source, source_mask;
    unsigned source_bits;
} page_reader;

static inline barge_range all_pages(const page_list *list) { return (barge_range){.first = 0, .end = list->count}; }

static inline bool is_wide(const edge_page *page) { return page->id_bytes == WIDE_ID_BYTES; }

static inline size_t record_bytes(size_t id_bytes, bool weighted) { return id_bytes + (weighted ? sizeof(double) : 0); }

static inline page_reader reader_of(const page_list *list, size_t index) {
    const edge_page *page = &list->pages[index];
    return (page_reader){.records = page->records,
                         .following = page[index + 1 < list->count].records,
                         .count = page->count,
                         .stride = record_bytes(page->id_bytes, list->weighted),
                         .id_bytes = page->id_bytes,
                         .id_mask = is_wide(page) ? 0 : UINT64_MAX >> (64 - 8 * page->id_bytes),
                         .first_source = page->first_source,
                         .source_mask = (uint32_t)(((uint64_t)1 << page->source_bits) - 1),
                         .source_bits = page->source_bits};
}

static inline uint64_t word_at(const page_reader *page, size_t index) {
    uint64_t word;
    memcpy(&word, page->records + index * page->stride, sizeof word);
    return word;
}

static inline uint32_t source_offset_at(const page_reader *page, size_t index) {
    return (uint32_t)word_at(page, index) & page->source_mask;
}

static inline uint32_t target_at(const page_reader *page, size_t index) {
    return (uint32_t)((word_at(page, index) & page->id_mask) >> page->source_bits);
}

static inline double weight_at(const page_reader *page, size_t index) {
    double weight;
    memcpy(&weight, page->records + index * page->stride + page->id_bytes, sizeof weight);
    return weight;
}

/* Call it for each edge of a page, and the next page is in the cache when its turn comes. */
static inline void prefetch_following(const page_reader *page, size_t index) {
    __builtin_prefetch(page->following + index * page->stride);
}

/* For wide pages too. */
static inline barge_edge edge_at(const page_reader *page, size_t index) {
    if (page->id_bytes != WIDE_ID_BYTES)
        return (barge_edge){.source = page->first_source + source_offset_at(page, index),
                            .target = target_at(page, index)};
    barge_edge edge;
    memcpy(&edge, page->records + index * page->stride, sizeof edge);
    return edge;
}

/* How a record is written, which takes a whole word. Functions that take it are inlined, so that `wide` and `weighted`
 * are constants. */
typedef struct record_format {
    bool wide, weighted;
    unsigned source_bits;
    size_t id_bytes;
} record_format;

static inline __attribute__((always_inline)) char *write_record(char *place, record_format format, barge_edge edge,
                                                                const double *weights, size_t index) {
    if (format.wide) {
        memcpy(place, &edge, sizeof edge);
    } else {
        const uint64_t word =
            edge.target << format.source_bits | (edge.source & (((uint64_t)1 << format.source_bits) - 1));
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
