/* Chooses a rank's GPU, without making a CUDA context on any other. */
#include "state.h"

#include <string.h>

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

/* By identity, since ranks may number the GPUs differently. */
static barge_status find_sharing(barge_context *context, const cudaUUID_t *own, bool *is_shared) {
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_allgather(context, own, sizeof *own, &received, NULL));
    for (int rank = 0; rank < context->ranks; rank++)
        *is_shared |= rank != context->rank && memcmp((cudaUUID_t *)received + rank, own, sizeof *own) == 0;
    return BARGE_OK;
}

static barge_status choose_transport(barge_context *context, gpu_state *gpu, const cudaUUID_t *identity) {
    const barge_transport wanted = context->options.transport;
    bool is_shared = false;
    gpu->facts.transport = BARGE_TRANSPORT_MPI;
    BARGE_TRY(find_sharing(context, identity, &is_shared));
    if (context->ranks == 1 || wanted == BARGE_TRANSPORT_MPI) return BARGE_OK;
    if (!is_shared || wanted == BARGE_TRANSPORT_NCCL)
        gpu->nccl = barge_nccl_load(context, wanted == BARGE_TRANSPORT_NCCL);
    uint64_t all_can = gpu->nccl != NULL;
    const barge_status status = barge_reduce(context, &all_can, 1, BARGE_UINT64, BARGE_MIN);
    if (status == BARGE_OK && all_can) {
        gpu->facts.transport = BARGE_TRANSPORT_NCCL;
        return barge_nccl_introduce(gpu->nccl);
    }
    barge_nccl_close(gpu->nccl, false);
    gpu->nccl = NULL;
    return status;
}

/* Takes some tenths of a second, which reading the graph hides. */
static void *start_cuda(void *state) {
    gpu_state *gpu = state;
    cudaError_t code = cudaSetDevice(gpu->facts.ordinal);
    if (code == cudaSuccess) code = cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking);
    if (code == cudaSuccess) code = cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking);
    if (code == cudaSuccess && gpu->nccl) barge_nccl_connect(gpu->nccl);
    gpu->start_code = code;
    return NULL;
}

barge_status barge_gpu_open(barge_context *context) {
    gpu_state *gpu = barge_allocate_zeroed(context, 1, sizeof *gpu);
    context->gpu = gpu;
    cudaUUID_t identity = {0};
    if (gpu) choose_gpu(context, gpu, &identity);
    BARGE_TRY(barge_agree(context, "choosing a GPU"));
    if (!gpu) return BARGE_ERROR_MEMORY;
    BARGE_TRY(choose_transport(context, gpu, &identity));
    gpu->has_starter = barge_thread_start(&gpu->starter, start_cuda, gpu);
    if (!gpu->has_starter) start_cuda(gpu);
    return BARGE_OK;
}

static void join_starter(gpu_state *gpu) {
    if (gpu->has_starter) pthread_join(gpu->starter, NULL);
    gpu->has_starter = false;
}

gpu_state *barge_gpu_usable(barge_context *context) {
    gpu_state *gpu = context ? context->gpu : NULL;
    if (!gpu) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the context has no GPU; ask for one in its options");
        return NULL;
    }
    if (!gpu->is_started) {
        join_starter(gpu);
        gpu->is_started = true;
        barge_gpu_check(context, (int)(gpu->start_code ? gpu->start_code : cudaSetDevice(gpu->facts.ordinal)),
                        "starting");
    }
    if (gpu->failure.status != BARGE_OK) barge_fail(context, gpu->failure.status, "%s", gpu->failure.message);
    return gpu->failure.status == BARGE_OK && context->broken != BARGE_ERROR_TRANSPORT ? gpu : NULL;
}

void barge_gpu_close(barge_context *context) {
    gpu_state *gpu = context->gpu;
    if (!gpu) return;
    join_starter(gpu);
    if (gpu->stream) cudaSetDevice(gpu->facts.ordinal); /* or what follows would open a context on GPU 0 */
    barge_nccl_close(gpu->nccl, gpu->others_may_wait && !context->broken);
    if (gpu->stream) cudaStreamDestroy(gpu->stream);
    if (gpu->side_stream) cudaStreamDestroy(gpu->side_stream);
    barge_free(gpu);
    context->gpu = NULL;
}
