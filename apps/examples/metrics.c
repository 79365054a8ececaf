/* Metrics over shards of unequal size, where the mean of the ranks' means would be wrong. All of it is on the host. */
#include <barge/barge.h>

#include <math.h>
#include <stdio.h>

typedef struct mean {
    double value, samples;
} mean;

static mean merge(mean a, mean b) {
    const double samples = a.samples + b.samples;
    return samples > 0 ? (mean){a.value + (b.value - a.value) * b.samples / samples, samples} : a;
}

static void merge_means(void *into, const void *from, size_t count, void *user) {
    (void)user;
    for (size_t i = 0; i < count; i++) ((mean *)into)[i] = merge(((mean *)into)[i], ((const mean *)from)[i]);
}

static barge_status report_losses(barge_context *context, void *user) {
    (void)user;
    /* The losses are 1 to 100, and later ranks have far more of them. */
    const int rank = barge_rank(context), ranks = barge_ranks(context);
    double sum = 0, least = INFINITY, most = -INFINITY;
    mean average = {0, 0};
    for (int loss = 1 + 100 * rank * rank / (ranks * ranks); loss <= 100 * (rank + 1) * (rank + 1) / (ranks * ranks);
         loss++) {
        sum += loss;
        least = fmin(least, loss);
        most = fmax(most, loss);
        average = merge(average, (mean){loss, 1});
    }
    barge_status status = barge_reduce(context, &sum, 1, BARGE_DOUBLE, BARGE_SUM);
    if (status == BARGE_OK) status = barge_reduce(context, &least, 1, BARGE_DOUBLE, BARGE_MIN);
    if (status == BARGE_OK) status = barge_reduce(context, &most, 1, BARGE_DOUBLE, BARGE_MAX);
    if (status == BARGE_OK) status = barge_reduce_with(context, &average, 1, sizeof average, merge_means, NULL);
    if (status == BARGE_OK && rank == 0) printf("sum %g, min %g, max %g, mean %g\n", sum, least, most, average.value);
    return status;
}

int main(void) { return barge_run(NULL, report_losses, NULL, barge_print_error) != BARGE_OK; }
