/* Rank 0 takes each result as it arrives, while other ranks are still busy. Here rank r is "busy" until rank 0 has
 * acknowledged the result of rank r - 1, so a gather that waited for everyone would never end. */
#include <barge/barge.h>

#include <stdio.h>

static barge_status acknowledge(const int *ranks, size_t count, bool *was_new, barge_request *request) {
    (void)ranks, (void)count;
    bool *may_finish = barge_request_user(request);
    *was_new = !*may_finish;
    *may_finish = true;
    return BARGE_OK;
}
BARGE_PROCEDURE(acknowledge, int, bool)

static barge_status take_results(barge_context *context, barge_collector *collector) {
    barge_status status = BARGE_OK;
    while (status == BARGE_OK && barge_collector_pending(collector, NULL) > 0) {
        barge_result result;
        status = barge_collector_next(collector, 0.5, &result);
        if (result.rank < 0) continue; /* nothing within half a second: a chance to do something else */
        printf("%.*s; %d pending\n", (int)result.size, (char *)result.data, barge_collector_pending(collector, NULL));
        barge_free(result.data);
        if (result.rank == 0 || result.rank + 1 == barge_ranks(context)) continue;
        bool was_new = false;
        barge_future future;
        acknowledge_call(context, result.rank + 1, &result.rank, 1, &was_new, &future);
        status = barge_await(context, future, NULL);
    }
    return status;
}

static barge_status work(barge_context *context, void *may_finish) {
    const barge_procedure *served = &acknowledge_procedure;
    barge_status status = barge_serve(context, &served, 1, may_finish);
    while (status == BARGE_OK && barge_rank(context) > 1 && !*(bool *)may_finish) status = barge_poll(context);

    char result[64];
    const int size = snprintf(result, sizeof result, "the result of rank %d", barge_rank(context));
    barge_collector *collector = NULL;
    if (status == BARGE_OK) status = barge_collect(context, 0, result, (uint64_t)size, &collector);
    if (collector) status = take_results(context, collector);
    barge_collector_destroy(collector);
    return status;
}

int main(void) {
    bool may_finish = false;
    return barge_run(NULL, work, &may_finish, barge_print_error) != BARGE_OK;
}
