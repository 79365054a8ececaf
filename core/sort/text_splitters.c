/* Finds splitters for a sample sort of texts. The samples are themselves sorted across the ranks, by a sample sort with
 * one sample from each rank, so no rank has to hold or sort those of all. */
#include "comm/comm.h"
#include "sort.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES_PER_RANK = 128, /* gives ranges that are even to about a tenth */
    SAMPLE_BYTES = 127      /* a text's start is enough to split by */
};

/* With zeros after the text, and its size last, the bytes of samples compare as their texts do. */
typedef struct sample {
    char bytes[SAMPLE_BYTES];
    uint8_t size;
} sample;

static int compare_samples(const void *a, const void *b) { return memcmp(a, b, sizeof(sample)); }

static size_t sum_over_ranks(const barge_context *context, const uint64_t *numbers) {
    size_t sum = 0;
    for (int rank = 0; rank < barge_ranks(context); rank++) sum += numbers[rank];
    return sum;
}

/* Each rank's `*sorted` follow those of the lower ranks; the caller frees them. `counts` is scratch, two per rank. */
static barge_status sort_samples(barge_context *context, sample *own, size_t *count, uint64_t *counts, void **sorted) {
    const size_t ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED void *gathered = NULL;
    BARGE_TRY(barge_allgather(context, own, *count > 0 ? sizeof *own : 0, &gathered, counts));
    sample *limits = gathered;
    const size_t limit_count = sum_over_ranks(context, counts) / sizeof *limits;
    qsort(limits, limit_count, sizeof *limits, compare_samples);
    qsort(own, *count, sizeof *own, compare_samples);

    size_t next = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const size_t first = next;
        while (next < *count && (rank + 1 >= limit_count || compare_samples(&own[next], &limits[rank + 1]) < 0)) next++;
        counts[rank] = next - first;
    }
    BARGE_TRY(barge_alltoallv(context, own, counts, sizeof *own, sorted, counts + ranks));
    *count = sum_over_ranks(context, counts + ranks);
    qsort(*sorted, *count, sizeof *own, compare_samples);
    return BARGE_OK;
}

barge_status barge_text_splitters_find(barge_context *context, const barge_text *texts, size_t count,
                                       barge_text_list *splitters) {
    const size_t ranks = (size_t)barge_ranks(context);
    *splitters = (barge_text_list){.items = barge_allocate_zeroed(context, ranks, sizeof(barge_text)), .count = ranks};
    BARGE_SCOPED uint64_t *counts = barge_allocate(context, 2 * ranks, sizeof *counts);
    BARGE_SCOPED sample *chosen = barge_allocate(context, ranks, sizeof *chosen);
    sample own[SAMPLES_PER_RANK] = {0};
    size_t held = barge_failed(context) ? 0 : barge_min(count, SAMPLES_PER_RANK);
    for (size_t i = 0; i < held; i++) {
        const barge_text text = texts[barge_mix(i + SAMPLES_PER_RANK * (size_t)barge_rank(context)) % count];
        own[i].size = (uint8_t)barge_min(text.size, SAMPLE_BYTES);
        if (text.size > 0) memcpy(own[i].bytes, text.bytes, own[i].size);
    }
    BARGE_SCOPED void *sorted = NULL;
    BARGE_TRY(sort_samples(context, own, &held, counts, &sorted));

    uint64_t before = 0, total = 0;
    BARGE_TRY(barge_prefix_sum(context, held, &before, &total));
    size_t chosen_count = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const uint64_t place = barge_share_start(total, rank, ranks);
        if (place >= before && place < before + held) chosen[chosen_count++] = ((sample *)sorted)[place - before];
    }
    void *gathered = NULL;
    BARGE_TRY(barge_allgather(context, chosen, chosen_count * sizeof *chosen, &gathered, NULL));
    splitters->storage = gathered;
    const sample *all = gathered;
    for (size_t rank = 1; total > 0 && rank < ranks; rank++)
        splitters->items[rank] = (barge_text){.bytes = all[rank].bytes, .size = all[rank].size};
    return BARGE_OK;
}
