/* Exchanges between device memories, on a stream of their own: by NCCL, or through pinned host memory and MPI. */
#include "state.h"

#include <barge/detail/numbers.h>

#include <stdio.h>
#include <string.h>

struct barge_gpu_plan {
    barge_context *context;
    size_t size;
    uint64_t *send_starts, *receive_starts;
    cudaEvent_t may_begin, has_ended;
    char *staged_send, *staged_receive; /* pinned; null with NCCL */
    void *receive;
};

static bool check(const barge_gpu_plan *plan, cudaError_t code) {
    return barge_gpu_check(plan->context, (int)code, "exchanging");
}

static size_t bytes_of(const barge_gpu_plan *plan, const uint64_t *starts) {
    return starts[plan->context->ranks] * plan->size;
}

static barge_gpu_plan *allocate_plan(barge_context *context, const uint64_t *send_starts, size_t size) {
    const size_t entries = (size_t)context->ranks + 1;
    bool is_valid = send_starts && size > 0 && send_starts[0] == 0 && send_starts[entries - 1] <= SIZE_MAX / 2 / size;
    for (size_t rank = 1; is_valid && rank < entries; rank++) is_valid = send_starts[rank] >= send_starts[rank - 1];
    if (!is_valid)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "a GPU exchange needs a size, and starts that rise from 0");
    barge_gpu_plan *plan =
        is_valid && barge_gpu_usable(context) ? barge_allocate_zeroed(context, 1, sizeof *plan) : NULL;
    if (!plan) return NULL;
    *plan = (barge_gpu_plan){
        .context = context, .size = size, .send_starts = barge_allocate(context, 2 * entries, sizeof(uint64_t))};
    if (!plan->send_starts) return plan;
    memcpy(plan->send_starts, send_starts, entries * sizeof *send_starts);
    plan->receive_starts = plan->send_starts + entries;
    check(plan, cudaEventCreateWithFlags(&plan->may_begin, cudaEventDisableTiming));
    check(plan, cudaEventCreateWithFlags(&plan->has_ended, cudaEventDisableTiming));
    return plan;
}

static char *pin(const barge_gpu_plan *plan, const uint64_t *starts) {
    void *memory = NULL;
    const cudaError_t code = cudaMallocHost(&memory, barge_max(bytes_of(plan, starts), 1));
    return barge_gpu_check(plan->context, (int)code, "pinning host memory") ? memory : NULL;
}

/* A rank that drops out of an exchange by NCCL leaves the others waiting in a kernel, so from here on a failure ends
 * the job. */
static barge_status finish_plan(barge_gpu_plan *plan) {
    barge_context *context = plan->context;
    uint64_t *counts = context->comm->rank_scratch[0];
    for (int rank = 0; rank < context->ranks; rank++)
        counts[rank] = plan->send_starts[rank + 1] - plan->send_starts[rank];
    BARGE_TRY(barge_transfer_counts(&context->comm->exchange, counts, plan->receive_starts));
    barge_starts_from_counts(context, plan->receive_starts, plan->receive_starts);
    if (context->gpu->nccl) {
        context->gpu->others_may_wait = true;
        return BARGE_OK;
    }
    plan->staged_send = pin(plan, plan->send_starts);
    plan->staged_receive = pin(plan, plan->receive_starts);
    return barge_agree(context, "pinning host memory");
}

barge_status barge_gpu_plan_create(barge_context *context, const uint64_t *send_starts, size_t size,
                                   barge_gpu_plan **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    barge_gpu_plan *plan = allocate_plan(context, send_starts, size);
    char call[64];
    snprintf(call, sizeof call, "a GPU exchange of %zu-byte items", size);
    barge_status status = barge_agree(context, call);
    if (status == BARGE_OK && plan) status = finish_plan(plan);
    if (status == BARGE_OK && created)
        *created = plan;
    else
        barge_gpu_plan_destroy(plan);
    return status;
}

void barge_gpu_plan_destroy(barge_gpu_plan *plan) {
    if (!plan) return;
    const bool may_free = barge_gpu_wait_to_free(plan->context);
    if (plan->may_begin) cudaEventDestroy(plan->may_begin);
    if (plan->has_ended) cudaEventDestroy(plan->has_ended);
    if (plan->staged_send && may_free) cudaFreeHost(plan->staged_send);
    if (plan->staged_receive && may_free) cudaFreeHost(plan->staged_receive);
    barge_free(plan->send_starts);
    barge_free(plan);
}

const uint64_t *barge_gpu_plan_incoming(const barge_gpu_plan *plan) { return plan->receive_starts; }

static void copy_aside(const barge_gpu_plan *plan, char *to, const char *from, size_t bytes, enum cudaMemcpyKind kind) {
    if (bytes > 0) check(plan, cudaMemcpyAsync(to, from, bytes, kind, plan->context->gpu->side_stream));
}

void barge_gpu_plan_begin(barge_gpu_plan *plan, const void *send, void *receive, void *stream) {
    const gpu_state *gpu = barge_gpu_usable(plan->context);
    plan->receive = receive;
    if (!gpu || !check(plan, cudaEventRecord(plan->may_begin, stream)) ||
        !check(plan, cudaStreamWaitEvent(gpu->side_stream, plan->may_begin, 0)))
        return;
    if (!gpu->nccl) {
        copy_aside(plan, plan->staged_send, send, bytes_of(plan, plan->send_starts), cudaMemcpyDeviceToHost);
        return;
    }
    if (!barge_gpu_announce_exchange(plan->context)) return;
    const uint64_t *kept = plan->send_starts + plan->context->rank;
    if (kept[1] > kept[0])
        copy_aside(plan, (char *)receive + plan->receive_starts[plan->context->rank] * plan->size,
                   (const char *)send + kept[0] * plan->size, (kept[1] - kept[0]) * plan->size,
                   cudaMemcpyDeviceToDevice);
    barge_nccl_exchange(gpu->nccl, send, plan->send_starts, receive, plan->receive_starts, plan->size,
                        gpu->side_stream);
    barge_gpu_wait_for_nccl(plan->context);
}

/* A rank whose GPU has failed still takes part, and the next agreement tells the others. */
static void pass_through_host(const barge_gpu_plan *plan) {
    barge_context *context = plan->context;
    const bool is_sound = barge_gpu_wait_for(context, context->gpu->side_stream);
    barge_transfer_exchange(&context->comm->exchange, plan->staged_send, plan->send_starts, plan->staged_receive,
                            plan->receive_starts, plan->size);
    if (barge_transfer_wait(&context->comm->exchange) == BARGE_OK && is_sound)
        copy_aside(plan, plan->receive, plan->staged_receive, bytes_of(plan, plan->receive_starts),
                   cudaMemcpyHostToDevice);
}

barge_status barge_gpu_plan_end(barge_gpu_plan *plan, void *stream) {
    barge_context *context = plan->context;
    if (!context->gpu->nccl) pass_through_host(plan);
    if (barge_gpu_usable(context) && check(plan, cudaEventRecord(plan->has_ended, context->gpu->side_stream)))
        check(plan, cudaStreamWaitEvent(stream, plan->has_ended, 0));
    return context->broken == BARGE_ERROR_TRANSPORT ? BARGE_ERROR_TRANSPORT : BARGE_OK;
}

static barge_status exchange_once(barge_gpu_plan *plan, const void *send, void **received, void *stream) {
    barge_context *context = plan->context;
    *received = barge_gpu_allocate(context, plan->receive_starts[context->ranks], plan->size);
    BARGE_TRY(barge_agree(context, "barge_gpu_alltoallv"));
    barge_gpu_plan_begin(plan, send, *received, stream);
    if (barge_gpu_plan_end(plan, stream) == BARGE_OK) barge_gpu_wait_for(context, context->gpu->side_stream);
    return barge_agree(context, "the end of barge_gpu_alltoallv");
}

barge_status barge_gpu_alltoallv(barge_context *context, const void *send, const uint64_t *send_counts, size_t size,
                                 void **received, uint64_t *received_counts, void *stream) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    uint64_t *starts = context->comm->rank_scratch[1];
    if (send_counts) barge_starts_from_counts(context, send_counts, starts);
    if (!send_counts || !received || (!send && starts[context->ranks] > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    barge_gpu_plan *plan = NULL;
    void *arrived = NULL;
    barge_status status = barge_gpu_plan_create(context, send_counts ? starts : NULL, size, &plan);
    if (plan) status = exchange_once(plan, send, &arrived, stream);
    for (int rank = 0; plan && received_counts && rank < context->ranks; rank++)
        received_counts[rank] = plan->receive_starts[rank + 1] - plan->receive_starts[rank];
    barge_gpu_plan_destroy(plan);
    if (status != BARGE_OK) barge_gpu_free(context, arrived);
    if (received) *received = status == BARGE_OK ? arrived : NULL;
    return status;
}
