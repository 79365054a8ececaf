/* Closes the gaps between runs of an array, in place and on all threads. A run may move onto one that has not moved
 * yet, so the work goes in rounds from the front: every thread reads a piece, and none writes before all have read. */
#include "layout.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <omp.h>

enum { PIECE_BYTES = 256 << 10 }; /* which stay in a core's cache between reading and writing */

/* Copies to `piece` the items that will be at `places`. */
static void read_piece(const char *items, size_t size, const gapped_runs *runs, barge_range places, char *piece) {
    uint64_t place = places.first;
    for (uint32_t run = barge_range_owner(runs->to, runs->count, place); place < places.end; run++) {
        const uint64_t end = barge_min(runs->to[run + 1], places.end);
        piece = mempcpy(piece, items + (runs->from[run] + place - runs->to[run]) * size, (end - place) * size);
        place = end;
    }
}

void barge_close_gaps(barge_context *context, void *items, size_t size, const gapped_runs *runs) {
    uint32_t first_moved = 0;
    while (first_moved < runs->count && runs->from[first_moved] == runs->to[first_moved]) first_moved++;
    const uint64_t first = runs->to[first_moved];
    const uint64_t end = runs->to[runs->count];
    if (!items || first == end) return;
    const uint64_t piece_items = barge_min(PIECE_BYTES / size, end - first);
    const int threads = barge_team(context, end - first);
    BARGE_SCOPED char *pieces = barge_allocate(context, (size_t)threads * piece_items, size);
    if (!pieces) return;
#pragma omp parallel num_threads(threads)
    {
        const uint64_t offset = (uint64_t)omp_get_thread_num() * piece_items;
        char *piece = pieces + offset * size;
        for (uint64_t round = first; round < end; round += (uint64_t)omp_get_num_threads() * piece_items) {
            const barge_range places = {.first = barge_min(round + offset, end),
                                        .end = barge_min(round + offset + piece_items, end)};
            read_piece(items, size, runs, places, piece);
#pragma omp barrier
            memcpy((char *)items + places.first * size, piece, (places.end - places.first) * size);
        }
    }
}
