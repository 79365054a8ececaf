/* What one rank has for itself: its place, threads, memory, clock and progress reports. */
#ifndef BARGE_RUNTIME_H
#define BARGE_RUNTIME_H

#include <barge/memory.h>

enum { BARGE_HOST_BYTES = 72 };

/* Where this rank runs. */
typedef struct barge_placement {
    char host[BARGE_HOST_BYTES];
    int ranks_on_host, rank_on_host;
    int cores;      /* that this rank is bound to */
    int idle_cores; /* on its host, that the job may use but none of its ranks is bound to */
} barge_placement;

/* Local, constant time. */
BARGE_INTERNAL barge_simd barge_context_simd(const barge_context *context);
BARGE_INTERNAL barge_placement barge_context_placement(const barge_context *context);

/* Local. The threads worth waking for about `work` simple operations: all, or 1. Nothing in between, since OpenMP ends
 * the threads that a smaller team leaves out. */
BARGE_INTERNAL int barge_team(const barge_context *context, uint64_t work);

/* Local. The workers to deal about `work` simple operations to: all of barge_threads, or 1. */
BARGE_INTERNAL int barge_workers(const barge_context *context, uint64_t work);

/* Local. Passes progress to the options' callback; calls from other threads than the context's own are dropped. */
BARGE_INTERNAL void barge_progress(const barge_context *context, const char *phase, double fraction);

/* Local. Seconds on a monotonic clock. */
BARGE_INTERNAL double barge_seconds(void);

/* How many more bytes the host could give. It reads a few small files. */
BARGE_INTERNAL uint64_t barge_memory_available(void);

#endif
