/* Waits for streams and for NCCL by polling, so that a rank goes on serving the others and can give up at a deadline.
 *
 * An exchange cannot end before the last rank has begun it, and that rank may be busy for any time. So each exchange
 * by NCCL comes with a barrier that does not block, and the deadline runs from the barrier's end. Until then the
 * heartbeat watches over the wait, as over any other for a rank. */
#include "state.h"
#include "util/util.h"

#include <math.h>

typedef struct gpu_wait {
    barge_context *context;
    bool (*is_done)(const struct gpu_wait *wait);
    cudaStream_t stream;
    gpu_deadline deadline;
} gpu_wait;

static bool all_have_begun(barge_context *context) {
    MPI_Request *barrier = &context->gpu->exchange_barrier;
    int have = *barrier == MPI_REQUEST_NULL || context->broken; /* then some never will */
    if (!have) barge_mpi_succeeded(context, MPI_Test(barrier, &have, MPI_STATUS_IGNORE));
    return have;
}

bool barge_gpu_announce_exchange(barge_context *context) {
    MPI_Request *barrier = &context->gpu->exchange_barrier;
    if (barge_wait_for_request(context, barrier) != BARGE_OK) return false;
    return barge_mpi_succeeded(context, MPI_Ibarrier(context->communicator, barrier));
}

bool barge_gpu_stream_is_idle(barge_context *context, cudaStream_t stream) {
    const cudaError_t code = cudaStreamQuery(stream);
    if (code == cudaErrorNotReady)
        cudaGetLastError(); /* or CUB might take it for its own */
    else
        barge_gpu_check(context, (int)code, "running kernels");
    return code != cudaErrorNotReady;
}

static bool nccl_is_done(const gpu_wait *wait) {
    nccl_link *link = wait->context->gpu->nccl;
    const nccl_progress progress = barge_nccl_poll(link);
    if (progress == NCCL_HAS_FAILED) barge_gpu_fail(wait->context, "NCCL", "exchanging", barge_nccl_problem(link));
    return progress != NCCL_IS_BUSY;
}

static bool stream_is_done(const gpu_wait *wait) {
    /* After an error, NCCL's kernel never ends. */
    if (wait->context->gpu->others_may_wait) nccl_is_done(wait);
    return barge_gpu_stream_is_idle(wait->context, wait->stream);
}

static bool is_over(void *state) {
    gpu_wait *wait = state;
    barge_context *context = wait->context;
    if (wait->is_done(wait)) return true;
    if (!all_have_begun(context) || !barge_deadline_has_passed(&wait->deadline)) return false;
    barge_gpu_give_up(context, "waiting for the GPU", wait->deadline.seconds);
    return true;
}

void barge_gpu_give_up(barge_context *context, const char *doing, double seconds) {
    gpu_state *gpu = context->gpu;
    char reason[160] = "";
    BARGE_APPEND(reason, "it has not finished in %g s; if it is only slow, give a longer timeout%s", seconds,
                 gpu->others_may_wait ? ", and otherwise try the MPI transport" : "");
    gpu->is_stuck = true;
    barge_gpu_fail(context, gpu->others_may_wait ? "NCCL or a kernel" : "CUDA", doing, reason);
}

static bool finish(gpu_wait *wait) {
    barge_context *context = wait->context;
    /* A hung exchange holds up many ranks. Higher ones wait longer, so that the lowest speaks alone. */
    const double seconds_per_turn = 3, most_turns = 8;
    const double turn = context->gpu->others_may_wait ? fmin(context->rank, most_turns) : 0;
    wait->deadline.seconds = barge_gpu_timeout(context) + seconds_per_turn * turn;
    return barge_wait_until(context, is_over, wait) == BARGE_OK && context->gpu->failure.status == BARGE_OK;
}

bool barge_gpu_wait_for_nccl(barge_context *context) {
    return finish(&(gpu_wait){.context = context, .is_done = nccl_is_done});
}

bool barge_gpu_wait_for(barge_context *context, cudaStream_t stream) {
    if (!barge_gpu_usable(context)) return false;
    const double waited_for_ranks = context->traffic.waiting_seconds;
    const bool is_sound = finish(&(gpu_wait){.context = context, .is_done = stream_is_done, .stream = stream});
    context->traffic.waiting_seconds = waited_for_ranks;
    if (stream == context->gpu->stream) context->gpu->queued_launches = 0;
    return is_sound;
}

bool barge_gpu_wait(barge_context *context) { return barge_gpu_wait_for(context, barge_gpu_stream(context)); }

bool barge_gpu_wait_to_free(barge_context *context) {
    const gpu_state *gpu = context->gpu;
    if (gpu->failure.status == BARGE_OK && barge_gpu_wait(context)) barge_gpu_wait_for(context, gpu->side_stream);
    if (gpu->is_stuck || context->broken == BARGE_ERROR_TRANSPORT) return false;
    barge_gpu_make_current(gpu);
    return true;
}
