/* For CUDA sources: kernels that barge_gpu_launch can start.
 *
 * A kernel is a series of phases, each a BARGE_EACH_THREAD statement that ends in a barrier. Only memory carries values
 * from one phase to the next. */
#ifndef BARGE_KERNEL_H
#define BARGE_KERNEL_H

#include <barge/detail/launch.h>

#ifdef __CUDACC__

#ifndef BARGE_EACH_THREAD /* a simulator brings its own of these two */
/* The `shared_bytes` of the launch. */
extern __shared__ __attribute__((aligned(16))) char barge_shared_memory[];

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `thread`
#define BARGE_EACH_THREAD(thread)                                                                                      \
    for (uint32_t thread = threadIdx.x, barge_once_ = 1; barge_once_; barge_once_ = 0, __syncthreads())
#endif

static inline int barge_launch_kernel(const void *kernel, uint32_t threads, const barge_kernel_arguments *arguments,
                                      uint32_t blocks, size_t shared_bytes, void *stream) {
    const size_t granted_unasked = 48 << 10;
    void *list[] = {(void *)arguments};
    const cudaError_t code =
        shared_bytes > granted_unasked
            ? cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shared_bytes)
            : cudaSuccess;
    if (code != cudaSuccess) return code;
    return cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), list, shared_bytes, (cudaStream_t)stream);
}

/* Defines the static barge_kernel_fn `name`, for blocks of so many threads. Its body follows, and sees `job` and
 * `user`. */
#define BARGE_KERNEL(name, threads, job_type) BARGE_BOUNDED_KERNEL(name, threads, job_type, threads)

/* The same, with the arguments of __launch_bounds__. Given how many blocks a processor is to hold, the compiler uses
 * all the registers that this leaves, and so keeps more loads in flight. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define BARGE_BOUNDED_KERNEL(name, threads, job_type, ...)                                                             \
    static __device__ __forceinline__ void BARGE_JOIN(name, body)(const job_type *job, void *user);                    \
    static __global__ void __launch_bounds__(__VA_ARGS__)                                                              \
        BARGE_JOIN(name, kernel)(const __grid_constant__ barge_kernel_arguments given) {                               \
        BARGE_JOIN(name, body)((const job_type *)given.job, (void *)given.user);                                       \
    }                                                                                                                  \
    static int name(const barge_kernel_arguments *arguments, uint32_t blocks, size_t shared_bytes, void *stream) {     \
        static_assert(sizeof(job_type) <= BARGE_JOB_BYTES, "the job is too large");                                    \
        return barge_launch_kernel((const void *)BARGE_JOIN(name, kernel), threads, arguments, blocks, shared_bytes,   \
                                   stream);                                                                            \
    }                                                                                                                  \
    static __device__ __forceinline__ void BARGE_JOIN(name, body)(const job_type *job, void *user BARGE_UNUSED)
// NOLINTEND(bugprone-macro-parentheses)

#endif
#endif
