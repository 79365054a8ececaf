/* Starts kernels on a context's GPU, for the library and for the code that its templates generate. The rules of
 * <barge/gpu.h> apply. */
#ifndef BARGE_LAUNCH_H
#define BARGE_LAUNCH_H

#include <barge/gpu.h>

typedef struct barge_gpu_facts {
    int ordinal;               /* among the GPUs that this rank sees */
    barge_transport transport; /* NCCL or MPI; the same on all ranks */
    size_t shared_bytes;       /* the most that a block of threads can have */
    uint64_t peak_bytes;       /* that barge_gpu_allocate has held at one time */
} barge_gpu_facts;

/* Constant time; zeros without a GPU. */
BARGE_API barge_gpu_facts barge_gpu_describe(const barge_context *context);

/* Records BARGE_ERROR_MEMORY, with both amounts, unless so many more bytes are free. */
BARGE_API bool barge_gpu_has_room(barge_context *context, uint64_t bytes);

/* Copies to the device; the host's memory may be used again on return. Null device memory is taken for a failure
 * that has been recorded, and so is ignored. */
BARGE_API void barge_gpu_upload(barge_context *context, void *device, const void *host, size_t bytes);

/* Copies from the device; the host's memory has been filled on return. Null device memory is ignored. */
BARGE_API void barge_gpu_download(barge_context *context, void *host, const void *device, size_t bytes);

/* Fills device memory with zeros. Null is ignored. */
BARGE_API void barge_gpu_clear(barge_context *context, void *device, size_t bytes);

/* Records the error, unless `code` is cudaSuccess. False if the GPU has failed. */
BARGE_API bool barge_gpu_check(barge_context *context, int code, const char *doing);

/* A kernel gets copies of two structures: what it is to do, and the user's data. See <barge/detail/kernel.h>. */
enum { BARGE_JOB_BYTES = 256, BARGE_USER_BYTES = 512 };

typedef struct __attribute__((aligned(16))) barge_kernel_arguments {
    char job[BARGE_JOB_BYTES], user[BARGE_USER_BYTES];
} barge_kernel_arguments;

/* Launches one kernel and returns the cudaError_t. It lies beside the kernel, since a program and the shared library
 * each have a CUDA runtime of their own, which knows only its own kernels. */
typedef int barge_kernel_fn(const barge_kernel_arguments *arguments, uint32_t blocks, size_t shared_bytes,
                            void *stream);

typedef struct barge_launch {
    const void *job, *user;
    size_t job_bytes, user_bytes, shared_bytes;
} barge_launch;

/* Does nothing for no blocks, or while a failure is recorded; so allocations need no checks of their own. */
BARGE_API void barge_gpu_launch(barge_context *context, barge_kernel_fn *kernel, uint64_t blocks,
                                const barge_launch *launch);

/* For code that serves both processors. */

static inline void *barge_allocate_on(barge_context *context, bool gpu, size_t count, size_t size) {
    return gpu ? barge_gpu_allocate(context, count, size) : barge_allocate(context, count, size);
}

static inline void barge_free_on(barge_context *context, bool gpu, const void *memory) {
    if (gpu)
        barge_gpu_free(context, (void *)memory);
    else
        barge_free((void *)memory);
}

/* A new copy in device memory; null for null. */
static inline void *barge_gpu_copy_of(barge_context *context, const void *host, size_t count, size_t size) {
    void *copy = host ? barge_gpu_allocate(context, count, size) : NULL;
    barge_gpu_upload(context, copy, host, count * size);
    return copy;
}

#endif
