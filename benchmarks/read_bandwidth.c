/* Prints how many bytes a second all threads read from memory: the floor under any sweep. */
#include "runtime/runtime.h"

#include <barge/barge.h>

#include <stdio.h>

enum { WORDS = 1 << 27, PIECE = 1 << 16, PASSES = 5 };

BARGE_VECTORIZED static uint64_t sum_of(const uint64_t *words) {
    uint64_t sum = 0;
    for (size_t i = 0; i < PIECE; i++) sum += words[i];
    return sum;
}

static barge_status measure(barge_context *context, void *user BARGE_UNUSED) {
    uint64_t *words = barge_allocate(context, WORDS, sizeof *words), sum = 0;
    if (!words) return barge_agree(context, "measuring");
    for (size_t i = 0; i < WORDS; i++) words[i] = 1;
    const double started = barge_seconds();
#pragma omp parallel for schedule(static) num_threads(barge_threads(context)) reduction(+ : sum) collapse(2)
    for (size_t pass = 0; pass < PASSES; pass++)
        for (size_t first = 0; first < WORDS; first += PIECE) sum += sum_of(words + first);
    printf("bytes a second %g\n", (double)(sum * sizeof *words) / (barge_seconds() - started));
    barge_free(words);
    return BARGE_OK;
}

int main(void) { return barge_run(NULL, measure, NULL, barge_print_error) != BARGE_OK; }
