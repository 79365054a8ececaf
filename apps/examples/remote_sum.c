/* Each rank has [1, 2] summed on rank 0 and [3, 4] on rank 1, and adds the replies. */
#include <barge/barge.h>

#include <stdio.h>

static barge_status sum(const int *numbers, size_t count, int *total, barge_request *request) {
    for (size_t i = 0; i < count; i++)
        if (__builtin_add_overflow(*total, numbers[i], total)) return barge_request_fail(request, "the sum overflows");
    return BARGE_OK;
}
BARGE_PROCEDURE(sum, int, int)

static barge_status add_replies(barge_context *context, void *user) {
    (void)user;
    const barge_procedure *served = &sum_procedure;
    barge_status status = barge_serve(context, &served, 1, NULL);

    const int numbers[2][2] = {{1, 2}, {3, 4}};
    int replies[2] = {0, 0};
    barge_future futures[2];
    for (int i = 0; i < 2 && status == BARGE_OK; i++)
        status = sum_call(context, i % barge_ranks(context), numbers[i], 2, &replies[i], &futures[i]);
    /* While it waits, a rank serves the others' calls. */
    for (int i = 0; i < 2 && status == BARGE_OK; i++) status = barge_await(context, futures[i], NULL);
    if (status == BARGE_OK) printf("%d\n", replies[0] + replies[1]);
    return status;
}

int main(void) { return barge_run(NULL, add_replies, NULL, barge_print_error) != BARGE_OK; }
