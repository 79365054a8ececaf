/* Parallel sorting of pairs, by key and then by value, on one rank or across all. */
#ifndef BARGE_SORT_H
#define BARGE_SORT_H

#include <barge/texts.h>

typedef struct barge_pair {
    uint64_t key;
    uint64_t value;
} barge_pair;

static inline bool barge_pair_less(barge_pair a, barge_pair b) {
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

/* Local. Puts the `wanted` smallest pairs first, in order; what follows them is undefined. Returns false, and records
 * MEMORY, if there is no room for a second copy. Cost: a few linear passes. */
BARGE_INTERNAL bool barge_sort(barge_context *context, barge_pair *pairs, size_t count, size_t wanted);

/* Local. Returns pairs whose values are the indices of `texts` in byte order, for the caller to free; or null, having
 * recorded MEMORY. Cost: a sort of pairs for each seven bytes that neighbours share. */
BARGE_INTERNAL barge_pair *barge_sort_texts(barge_context *context, const barge_text *texts, size_t count);

/* Collective. Given each rank's sorted pairs, finds the smallest pair of each rank's share (`splitters[0]` is zero)
 * such that the shares are about equal. Errors: MEMORY. Cost: about 5 reductions of one number per rank, and up
 * to 200 if keys crowd together. */
BARGE_INTERNAL barge_status barge_splitters_find(barge_context *context, const barge_pair *sorted, size_t count,
                                                 barge_pair *splitters);

/* Collective. The same for texts in any order, from a sample of them; the first splitter is empty. The caller releases
 * `splitters`, on failure too. Errors: MEMORY. Cost: O(ranks log ranks). */
BARGE_INTERNAL barge_status barge_text_splitters_find(barge_context *context, const barge_text *texts, size_t count,
                                                      barge_text_list *splitters);

/* Collective. Keeps the `wanted` smallest pairs of all ranks, sorted and spread evenly in rank order. `*pairs` comes
 * from barge_allocate and may be replaced; the caller frees it, on failure too. Errors: MEMORY. Cost: two local sorts
 * and an alltoallv. */
BARGE_INTERNAL barge_status barge_sort_across(barge_context *context, barge_pair **pairs, size_t *count,
                                              uint64_t wanted);

#endif
