/** \file
 * A context is one rank's share of a job: its communicator, threads and pending failure.
 *
 * "Collective" means that every rank makes the call, in the same order, from the thread that owns the context.
 * "Local" calls involve no other rank. A failure on one rank is recorded, and the next collective returns it on all
 * of them; so never skip a collective because of a local failure. Once returned, the failure is cleared. */
#ifndef BARGE_CONTEXT_H
#define BARGE_CONTEXT_H

#include <barge/base.h>

/* MPI's old C++ bindings would need a library of their own. */
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX 1
#endif
#ifndef MPICH_SKIP_MPICXX
#define MPICH_SKIP_MPICXX 1
#endif
#include <mpi.h>

typedef struct barge_context barge_context;

/** Instruction sets, each including the ones before it. */
typedef enum barge_simd { BARGE_SIMD_BEST = 0, BARGE_SIMD_PLAIN, BARGE_SIMD_AVX2, BARGE_SIMD_AVX512 } barge_simd;

/** Where sweeps run, and how data moves between GPUs. AUTO takes the CPU; and NCCL, unless a rank lacks it, shares
 * its GPU, or fails a first exchange. */
typedef enum barge_device { BARGE_DEVICE_AUTO = 0, BARGE_DEVICE_CPU, BARGE_DEVICE_GPU } barge_device;
typedef enum barge_transport { BARGE_TRANSPORT_AUTO = 0, BARGE_TRANSPORT_NCCL, BARGE_TRANSPORT_MPI } barge_transport;

/** Zero means the default in every field. */
typedef struct barge_context_options {
    /** Default: OMP_NUM_THREADS, or else this rank's fair share of the cores, of which it then leaves busy ones alone.
     * Always 1 on the thread that forked a process with threads. */
    int threads;
    barge_simd simd;      /**< the widest instruction set to use, if the processor has it */
    size_t message_limit; /**< longer transfers are split; default 1 GiB */
    /** Asked before each allocation, from any thread; false fails it with BARGE_ERROR_MEMORY. */
    bool (*may_allocate)(size_t bytes, void *user);
    /** Told how far a long phase has come, from 0 to 1 or negative if unknown, on the context's own thread.
     * A null phase means that results are about to go to a terminal. */
    void (*progress)(const char *phase, double fraction, void *user);
    void *user;
    /** Seconds of silence after which a rank counts as lost, or INFINITY; the least on any rank applies. Where MPI
     * grants MPI_THREAD_MULTIPLE, a busy rank is still heard, and the default is BARGE_DEFAULT_TIMEOUT. Elsewhere there
     * is no default, and a rank is silent while it is not waiting in Barge. It also limits each wait for a GPU, always
     * with that default. */
    double timeout;
    /** The same on all ranks. A host's ranks take the GPUs that they see in turn; see <barge/gpu.h>. */
    barge_device device;
    barge_transport transport;
} barge_context_options;

enum { BARGE_MAX_THREADS = 1024, BARGE_DEFAULT_TIMEOUT = 120 };

/** What this rank has sent to others, and how long it has waited for them. */
typedef struct barge_traffic {
    uint64_t bytes;
    uint64_t messages;
    double waiting_seconds;
} barge_traffic;

/** Collective over `communicator`, which is duplicated, so the caller's own messages are safe. MPI_COMM_NULL gives
 * one rank that never calls MPI. With several threads, MPI needs MPI_THREAD_FUNNELED. `options` and `error` may be
 * null. The caller owns the result. Errors: ARGUMENT, MEMORY, TRANSPORT; for a GPU, DEVICE and LIMIT. Cost: O(ranks).
 */
BARGE_API barge_status barge_context_create(MPI_Comm communicator, const barge_context_options *options,
                                            barge_context **created, barge_error *error);

/** Collective; destroy all that was made from the context first. Ranks that are still in another call get
 * BARGE_ERROR_MISMATCH. Null is ignored. Cost: one reduction. */
BARGE_API void barge_context_destroy(barge_context *context);

/** Local, constant time. This rank's number, from 0. */
BARGE_API int barge_rank(const barge_context *context);

/** Local, constant time. The number of ranks. */
BARGE_API int barge_ranks(const barge_context *context);

/** Local, constant time. The most threads that this rank uses at once. */
BARGE_API int barge_threads(const barge_context *context);

/** Local. The threads to give the next OpenMP region, of about `work` simple operations; at most barge_threads. Ask for
 * each region. The answer follows the machine's load, so no result may depend on it, but for the same `work` it stays
 * the same from one collective to the next. */
BARGE_API int barge_team(const barge_context *context, uint64_t work);

/** Local, constant time. The traffic since the context was made. */
BARGE_API barge_traffic barge_context_traffic(const barge_context *context);

/** Local. The message of the last error that a call returned; the context owns it. */
BARGE_API const char *barge_context_message(const barge_context *context);

/** Local, from any thread. Records a failure for the next collective and returns `status`. The first one on a rank is
 * kept, and the lowest failing rank's is reported. */
BARGE_API barge_status barge_fail(barge_context *context, barge_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/** Local, from any thread or a signal handler. Stops the call that is running, or else the next collective, which
 * returns BARGE_ERROR_INTERRUPTED on all ranks. The context and its graphs stay usable. Cost: constant. */
BARGE_API void barge_cancel(barge_context *context);

/** Local, from any thread. Whether this rank has a failure to report, so that long loops can stop early. */
BARGE_API bool barge_failed(const barge_context *context);

/** Collective. Returns any rank's recorded failure, or MISMATCH if ranks give different names as `call`.
 * Cost: one reduction. */
BARGE_API barge_status barge_agree(barge_context *context, const char *call);

#endif
