/* Chooses between NCCL and MPI for the exchanges between GPUs.
 *
 * NCCL connects two ranks only when they first send, and that is where it fails or hangs if a job's settings hide the
 * GPUs from each other. So every rank first sends every other one number, before any time has gone into a graph. */
#include "state.h"
#include "util/util.h"

#include <string.h>

/* Shares of the timeout. Together they stay below it, since barge_run gives a job no longer to start. */
static const double share_for_trial = 0.5, share_for_closing = 0.25;

/* By identity, since ranks may number the GPUs differently. */
static barge_status find_sharing(barge_context *context, const cudaUUID_t *own, bool *is_shared) {
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_allgather(context, own, sizeof *own, &received, NULL));
    for (int rank = 0; rank < context->ranks; rank++)
        *is_shared |= rank != context->rank && memcmp((cudaUUID_t *)received + rank, own, sizeof *own) == 0;
    return BARGE_OK;
}

/* Unlike barge_gpu_fail, this leaves the GPU usable. */
static void fail_trial(barge_context *context, const char *doing, const char *reason) {
    barge_fail(context, BARGE_ERROR_DEVICE, "NCCL failed on rank %d, GPU %d of %s, while %s: %s%s", context->rank,
               context->gpu->facts.ordinal, context->placement.host, doing, reason,
               context->options.transport == BARGE_TRANSPORT_NCCL ? "; the MPI transport does without it" : "");
}

/* Collective. The ranks compare notes after every poll, so none waits out the deadline for one that has failed. */
static barge_status wait_together(barge_context *context, gpu_deadline *deadline, const char *doing) {
    const gpu_state *gpu = context->gpu;
    for (;;) {
        const nccl_progress progress = barge_nccl_poll(gpu->nccl);
        uint64_t is_busy = progress != NCCL_IS_READY || !barge_gpu_stream_is_idle(context, gpu->side_stream);
        if (progress == NCCL_HAS_FAILED) {
            fail_trial(context, doing, barge_nccl_problem(gpu->nccl));
        } else if (barge_deadline_has_passed(deadline) && is_busy) {
            char reason[64] = "";
            BARGE_APPEND(reason, "it has not finished in %g s", deadline->seconds);
            fail_trial(context, doing, reason);
        }
        BARGE_TRY(barge_reduce(context, &is_busy, 1, BARGE_UINT64, BARGE_MAX));
        if (!is_busy) return BARGE_OK;
        barge_nap();
    }
}

static uint64_t number_between(int sender, int receiver) { return (uint64_t)(sender + 1) << 32 | (uint64_t)receiver; }

/* Collective. */
static barge_status try_nccl(barge_context *context) {
    gpu_state *gpu = context->gpu;
    const size_t ranks = (size_t)context->ranks;
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, ranks + 1, sizeof *starts);
    BARGE_SCOPED uint64_t *numbers = barge_allocate_zeroed(context, 2 * ranks, sizeof *numbers);
    for (size_t rank = 0; starts && rank <= ranks; rank++) starts[rank] = rank;
    for (int rank = 0; numbers && rank < context->ranks; rank++) numbers[rank] = number_between(context->rank, rank);
    gpu->trial_memory = barge_gpu_copy_of(context, numbers, 2 * ranks, sizeof *numbers);
    BARGE_TRY(barge_agree(context, "starting NCCL"));
    if (!numbers) return BARGE_ERROR_MEMORY;

    gpu_deadline deadline = {.seconds = share_for_trial * barge_gpu_timeout(context)};
    BARGE_TRY(barge_nccl_connect(gpu->nccl));
    BARGE_TRY(wait_together(context, &deadline, "connecting"));
    uint64_t *arrivals = gpu->trial_memory + ranks;
    barge_nccl_exchange(gpu->nccl, (const char *)gpu->trial_memory, starts, (char *)arrivals, starts, sizeof *numbers,
                        gpu->side_stream);
    BARGE_TRY(wait_together(context, &deadline, "trying an exchange"));
    barge_gpu_download(context, numbers, arrivals, ranks * sizeof *numbers);
    for (int rank = 0; rank < context->ranks; rank++)
        if (rank != context->rank && numbers[rank] != number_between(rank, context->rank))
            fail_trial(context, "trying an exchange", "what arrived is not what was sent");
    return barge_agree(context, "starting NCCL");
}

static void close_nccl(barge_context *context, bool in_order) {
    barge_nccl_close(context->gpu->nccl, in_order, share_for_closing * barge_gpu_timeout(context));
    context->gpu->nccl = NULL;
}

/* Collective, after a failed trial. It fails in turn if a GPU was at fault, or if NCCL's kernel will not stop. */
static barge_status fall_back(barge_context *context) {
    context->gpu->nccl_failure = context->error;
    context->error = (barge_error){0};
    close_nccl(context, false);
    barge_gpu_wait_for(context, context->gpu->side_stream);
    return barge_agree(context, "falling back to MPI");
}

barge_status barge_gpu_choose_transport(barge_context *context, const cudaUUID_t *identity) {
    gpu_state *gpu = context->gpu;
    const bool needs_nccl = context->options.transport == BARGE_TRANSPORT_NCCL;
    gpu->facts.transport = BARGE_TRANSPORT_MPI;
    if (context->ranks == 1 || context->options.transport == BARGE_TRANSPORT_MPI) return BARGE_OK;
    bool is_shared = false;
    BARGE_TRY(find_sharing(context, identity, &is_shared));
    if (!is_shared || needs_nccl) gpu->nccl = barge_nccl_load(context, needs_nccl);
    uint64_t all_can = gpu->nccl != NULL;
    BARGE_TRY(barge_reduce(context, &all_can, 1, BARGE_UINT64, BARGE_MIN));
    if (!all_can) {
        close_nccl(context, false);
        return BARGE_OK;
    }

    /* The trial's messages are not counted, since their number depends on timing. */
    const barge_traffic traffic = context->traffic;
    const usage_state usage = context->usage;
    const barge_status status = try_nccl(context);
    context->traffic = traffic;
    context->usage = usage;
    if (status == BARGE_ERROR_DEVICE && !needs_nccl) return fall_back(context);
    if (status != BARGE_OK) return status;
    gpu->facts.transport = BARGE_TRANSPORT_NCCL;
    barge_gpu_free(context, gpu->trial_memory);
    gpu->trial_memory = NULL;
    return BARGE_OK;
}

const char *barge_gpu_fallback_reason(const barge_context *context) {
    const gpu_state *gpu = context->gpu;
    return gpu && gpu->nccl_failure.status != BARGE_OK ? gpu->nccl_failure.message : NULL;
}

void barge_gpu_close_transport(barge_context *context) {
    gpu_state *gpu = context->gpu;
    if (gpu->others_may_wait && !context->broken) barge_wait_for_request(context, &gpu->exchange_barrier);
    const bool was_sound = gpu->facts.transport == BARGE_TRANSPORT_NCCL && gpu->failure.status == BARGE_OK;
    close_nccl(context, was_sound && !context->broken);
    gpu->others_may_wait = false;
    barge_gpu_free(context, gpu->trial_memory);
}
