/* Chooses a rank's GPU, without making a CUDA context on any other. */
#include "state.h"

static void choose_gpu(barge_context *context, gpu_state *gpu, cudaUUID_t *identity) {
    int count = 0;
    struct cudaDeviceProp properties = {0};
    cudaError_t code = cudaGetDeviceCount(&count);
    if (code == cudaSuccess && count == 0) code = cudaErrorNoDevice;
    if (code == cudaSuccess) {
        gpu->facts.ordinal = context->placement.rank_on_host % count;
        code = cudaGetDeviceProperties(&properties, gpu->facts.ordinal);
    }
    if (code != cudaSuccess)
        barge_fail(context, BARGE_ERROR_DEVICE,
                   "rank %d, on %s, has no GPU that it can use (%s); check nvidia-smi and CUDA_VISIBLE_DEVICES, or run "
                   "on the CPU",
                   context->rank, context->placement.host, cudaGetErrorString(code));
    gpu->facts.shared_bytes = properties.sharedMemPerBlockOptin;
    *identity = properties.uuid;
}

/* Takes some tenths of a second, which reading the graph hides. The side stream goes first when both have work, or an
 * exchange would get no block of the GPU until the kernel beside it had started its last. */
static void *start_cuda(void *state) {
    gpu_state *gpu = state;
    int lowest = 0, highest = 0;
    cudaError_t code = cudaSetDevice(gpu->facts.ordinal);
    if (code == cudaSuccess) code = cudaDeviceGetStreamPriorityRange(&lowest, &highest);
    if (code == cudaSuccess) code = cudaStreamCreateWithPriority(&gpu->stream, cudaStreamNonBlocking, lowest);
    if (code == cudaSuccess) code = cudaStreamCreateWithPriority(&gpu->side_stream, cudaStreamNonBlocking, highest);
    if (code == cudaSuccess) code = cudaMallocHost((void **)&gpu->staging, GPU_STAGING_BYTES);
    gpu->start_code = code;
    gpu->has_started = true;
    return NULL;
}

barge_status barge_gpu_open(barge_context *context) {
    gpu_state *gpu = barge_allocate_zeroed(context, 1, sizeof *gpu);
    context->gpu = gpu;
    cudaUUID_t identity = {0};
    if (gpu) {
        gpu->exchange_barrier = MPI_REQUEST_NULL;
        choose_gpu(context, gpu, &identity);
    }
    BARGE_TRY(barge_agree(context, "choosing a GPU"));
    if (!gpu) return BARGE_ERROR_MEMORY;
    gpu->has_starter = barge_thread_start(&gpu->starter, start_cuda, gpu);
    if (!gpu->has_starter) start_cuda(gpu);
    return barge_gpu_choose_transport(context, &identity);
}

bool barge_gpu_has_started(const barge_context *context) { return context->gpu && context->gpu->has_started; }

static bool join_starter(const barge_context *context) {
    gpu_state *gpu = context->gpu;
    if (gpu->has_starter) gpu->starter_is_stuck = !barge_join_within(gpu->starter, barge_gpu_timeout(context));
    gpu->has_starter = false;
    return !gpu->starter_is_stuck;
}

cudaError_t barge_gpu_make_current(const gpu_state *gpu) {
    int current = -1;
    cudaGetDevice(&current);
    return current == gpu->facts.ordinal ? cudaSuccess : cudaSetDevice(gpu->facts.ordinal);
}

gpu_state *barge_gpu_usable(barge_context *context) {
    gpu_state *gpu = context ? context->gpu : NULL;
    if (!gpu) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the context has no GPU; ask for one in its options");
        return NULL;
    }
    if (!join_starter(context))
        barge_gpu_give_up(context, "starting", barge_gpu_timeout(context));
    else if (barge_gpu_check(context, (int)gpu->start_code, "starting"))
        barge_gpu_check(context, (int)barge_gpu_make_current(gpu), "making it current");
    if (gpu->failure.status != BARGE_OK) barge_fail(context, gpu->failure.status, "%s", gpu->failure.message);
    return gpu->failure.status == BARGE_OK && context->broken != BARGE_ERROR_TRANSPORT ? gpu : NULL;
}

void barge_gpu_close(barge_context *context) {
    gpu_state *gpu = context->gpu;
    if (!gpu) return;
    const bool is_ours_alone = join_starter(context);
    if (is_ours_alone && gpu->stream) barge_gpu_make_current(gpu); /* or what follows would open a context on GPU 0 */
    barge_gpu_close_transport(context);
    if (is_ours_alone && gpu->staging && barge_gpu_wait_to_free(context)) cudaFreeHost(gpu->staging);
    context->gpu = NULL;
    if (!is_ours_alone) return;
    if (gpu->stream) cudaStreamDestroy(gpu->stream);
    if (gpu->side_stream) cudaStreamDestroy(gpu->side_stream);
    barge_free(gpu);
}
