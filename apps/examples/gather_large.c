/* Gathers every rank's predictions: gather_large [PER_RANK [--uneven]]. With --uneven the last rank makes one call too
 * few, which is an error at once rather than a hang. */
#include <barge/barge.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct request {
    uint64_t per_rank;
    bool uneven;
} request;

static barge_status gather_predictions(barge_context *context, void *user) {
    const request *asked = user;
    const int rank = barge_rank(context), ranks = barge_ranks(context);
    if (asked->uneven && rank == ranks - 1) return BARGE_OK;
    float *predictions = barge_allocate(context, asked->per_rank, sizeof *predictions);
    for (uint64_t i = 0; predictions && i < asked->per_rank; i++) predictions[i] = (float)rank;

    /* barge_allgather is the same, without a root. Sizes may differ by rank, from 0 to beyond 2^31. */
    void *received = NULL;
    const barge_status status = barge_gather(context, 0, predictions, asked->per_rank * sizeof(float), &received, NULL);
    if (received) {
        const uint64_t count = asked->per_rank * (uint64_t)ranks;
        double sum = 0;
        for (uint64_t i = 0; i < count; i++) sum += ((const float *)received)[i];
        printf("gathered %" PRIu64 " predictions, which sum to %.0f\n", count, sum);
    }
    barge_free(received);
    barge_free(predictions);
    return status;
}

int main(int count, char **arguments) {
    request asked = {count > 1 ? strtoull(arguments[1], NULL, 10) : 440076,
                     count > 2 && strcmp(arguments[2], "--uneven") == 0};
    return barge_run(NULL, gather_predictions, &asked, barge_print_error) != BARGE_OK;
}
