/** \file
 * What every Barge header shares: linkage and status codes. */
#ifndef BARGE_BASE_H
#define BARGE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define BARGE_API extern "C" __attribute__((visibility("default")))
#else
#define BARGE_API extern __attribute__((visibility("default")))
#endif

/** For what a program's C and CUDA files share. */
#ifdef __cplusplus
#define BARGE_INTERNAL extern "C"
#else
#define BARGE_INTERNAL extern
#endif

/** Compiles a plain loop once per instruction set; the loader picks the widest that the processor has. */
#if defined(__x86_64__) && !defined(__clang__)
#define BARGE_VECTORIZED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define BARGE_VECTORIZED
#endif

/** Marks a function that serves C, C++ and CUDA from one source. */
#ifdef __CUDACC__
#define BARGE_FN static __host__ __device__ __forceinline__
#else
#define BARGE_FN static inline __attribute__((always_inline))
#endif

/** For a parameter that a callback has no use for. */
#define BARGE_UNUSED __attribute__((unused))

/** For the include templates. */
#define BARGE_JOIN_(a, b) a##_##b
#define BARGE_JOIN(a, b) BARGE_JOIN_(a, b)
#define BARGE_TEXT_(name) #name
#define BARGE_TEXT(name) BARGE_TEXT_(name)

/** A collective call returns the same status, and leaves the same message, on every rank. */
typedef enum barge_status {
    BARGE_OK = 0,
    BARGE_ERROR_ARGUMENT,      /**< a null pointer, or a value out of range */
    BARGE_ERROR_INPUT,         /**< a file is unreadable or malformed */
    BARGE_ERROR_OUTPUT,        /**< a file cannot be written */
    BARGE_ERROR_MEMORY,        /**< a rank ran out of memory */
    BARGE_ERROR_LIMIT,         /**< the job exceeds a documented limit, or needs a feature this build left out */
    BARGE_ERROR_CALLBACK,      /**< the user's own function failed */
    BARGE_ERROR_NOT_CONVERGED, /**< an iteration limit came before the requested accuracy */
    BARGE_ERROR_MISMATCH,      /**< ranks are in different calls; the context can only be destroyed */
    BARGE_ERROR_TRANSPORT,     /**< a rank is lost, or MPI or NCCL failed, perhaps on this rank alone; abort the job */
    BARGE_ERROR_INTERRUPTED,   /**< stopped as asked: by barge_cancel, or after saving a checkpoint */
    BARGE_ERROR_DEVICE         /**< a rank has no GPU, or CUDA failed */
} barge_status;

/** Returns from the calling function if a collective `call` fails. All ranks then return together. */
#define BARGE_TRY(call)                                                                                                \
    do {                                                                                                               \
        const barge_status barge_tried_ = (call);                                                                      \
        if (barge_tried_ != BARGE_OK) return barge_tried_;                                                             \
    } while (0)

enum { BARGE_MESSAGE_BYTES = 1020 };

typedef struct barge_error {
    barge_status status;
    char message[BARGE_MESSAGE_BYTES];
} barge_error;

/** A bijection in which every input bit affects every output bit (the SplitMix64 finalizer). */
BARGE_FN uint64_t barge_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

/** The library's version, as "MAJOR.MINOR.PATCH". Local; the string is static. */
BARGE_API const char *barge_version(void);

#endif
