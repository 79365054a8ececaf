/* Searches are the vertex programs that spread the smallest label, such as a distance; <barge/search.inc> makes one.
 * Since the order of their messages does not matter, they need not go in steps over all active vertices. */
#ifndef BARGE_SEARCH_H
#define BARGE_SEARCH_H

#include <barge/program.h>

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_search_options {
    const void *parameters;
    bool ignores_direction;
    uint64_t max_steps;           /* without weights, and from equal labels, a step is one edge further */
    barge_checkpoint *checkpoint; /* these two as for any program */
    size_t parameter_bytes;
} barge_search_options;

typedef struct barge_search_report {
    uint64_t steps, pulled_steps;
    uint64_t followed_edges; /* by the other steps */
    bool halted;             /* rather than stopped by max_steps */
} barge_search_report;

/* The rest is private: it connects the loops that search.inc generates with the library. */

/* A growing list of target numbers. */
typedef struct barge_pile {
    uint32_t *items;
    size_t count, capacity;
} barge_pile;

enum { BARGE_BUCKETS = 256 };

typedef struct barge_search_marks {
    uint8_t is_queued, was_followed;
} barge_search_marks;

typedef struct barge_search_frame {
    barge_context *context;
    const void *parameters;
    const uint32_t *out_degrees;
    barge_adjacency sides[2]; /* the edges to follow */
    int side_count;
    uint32_t slots;
    bool has_locality;
    void *labels;              /* per target number */
    barge_search_marks *marks; /* likewise */
    /* Bucket b holds labels from base + b / per_width, and one more holds all that lie beyond them. */
    double base, per_width;
    size_t bucket;
} barge_search_frame;

/* One thread's share. */
typedef struct barge_searcher {
    barge_pile buckets[BARGE_BUCKETS + 1];
    barge_pile taken, ghosts;
    uint64_t fresh_edges, repeated_edges;
    char padding[64];
    size_t handed_out; /* of those taken */
    char more_padding[64];
} barge_searcher;

typedef struct barge_search {
    const char *name;
    size_t label_size;
    bool is_weighted;
    /* Sets the labels of targets `first` to `end`, and lists the slots that start reached. */
    void (*start)(const barge_search_frame *frame, uint32_t first, uint32_t end, barge_pile *reached);
    double (*distance)(const void *label); /* infinity for the unreached */
    void (*step)(void *label, const void *parameters);
    void (*follow)(const barge_search_frame *frame, barge_searcher *own, const uint32_t *targets, size_t count,
                   bool is_shared);
    void (*receive)(const barge_search_frame *frame, barge_searcher *own, barge_batch batch);
} barge_search;

BARGE_API barge_status barge_search_run(barge_graph *graph, const barge_search *search,
                                        const barge_search_options *options, void *labels, barge_search_report *report);

/* False, having recorded MEMORY, if there cannot be room for `more`. */
BARGE_API bool barge_pile_grow(barge_context *context, barge_pile *pile, size_t more);

static inline void barge_pile_add(barge_context *context, barge_pile *pile, uint32_t item) {
    if (__builtin_expect(pile->count < pile->capacity, 1) || barge_pile_grow(context, pile, 1))
        pile->items[pile->count++] = item;
}

static inline void barge_search_queue(const barge_search_frame *frame, barge_searcher *own, uint32_t target,
                                      double distance) {
    const double place = (distance - frame->base) * frame->per_width;
    const int64_t bucket = place < (double)BARGE_BUCKETS ? (int64_t)(place > 0 ? place : 0) : (int64_t)BARGE_BUCKETS;
    __atomic_store_n(&frame->marks[target].is_queued, 1, __ATOMIC_RELEASE);
    barge_pile_add(frame->context, &own->buckets[(size_t)bucket > frame->bucket ? (size_t)bucket : frame->bucket],
                   target);
}

#endif
