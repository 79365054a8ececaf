/* What one rank has for itself: its context and failures, its place, threads and memory, the clock, and progress
 * reports. Nothing here talks to another rank. */
#ifndef BARGE_RUNTIME_H
#define BARGE_RUNTIME_H

#include <barge/memory.h>

enum { BARGE_HOST_BYTES = 72 };

/* Where this rank runs. */
typedef struct barge_placement {
    char host[BARGE_HOST_BYTES];
    int ranks_on_host, rank_on_host;
    int cores;              /* that this rank is bound to */
    int idle_cores;         /* on its host, that the job may use but none of its ranks is bound to */
    bool is_oversubscribed; /* the job has more ranks on its host than cores there */
} barge_placement;

/* Local, constant time. */
BARGE_INTERNAL barge_simd barge_context_simd(const barge_context *context);
BARGE_INTERNAL barge_placement barge_context_placement(const barge_context *context);

/* Local. The workers to deal such work to where the order of results follows from the dealing: all of barge_threads, or
 * 1, whatever the load. A team of any size then loops over the workers. */
BARGE_INTERNAL int barge_workers(const barge_context *context, uint64_t work);

typedef void barge_item_fn(int worker, uint64_t item, void *user);

/* Local. Calls `function` for the items below `count`, which are about `work` simple operations in all. They are dealt
 * to the workers in turn, `run` at a time, so each worker gets the same items in the same order on any team. */
BARGE_INTERNAL void barge_deal(const barge_context *context, uint64_t work, uint64_t count, uint64_t run,
                               barge_item_fn *function, void *user);

/* Local. For a region that needs a thread for each worker: barge_threads, or 1 in a child that has lost them to a fork.
 */
BARGE_INTERNAL int barge_full_team(const barge_context *context);

/* Local. Whether the user gave the number of threads. Teams then have that size, or 1, whatever the load. */
BARGE_INTERNAL bool barge_threads_were_chosen(const barge_context *context);

/* Local, between calls. Makes the calling thread the context's own, for bindings whose calls come from any thread. */
BARGE_INTERNAL void barge_context_adopt(barge_context *context);

/* Local. Passes progress to the options' callback; calls from other threads than the context's own are dropped. */
BARGE_INTERNAL void barge_progress(const barge_context *context, const char *phase, double fraction);

typedef enum barge_phase { PHASE_START, PHASE_READ, PHASE_BUILD, PHASE_SOLVE, PHASE_WRITE, PHASES } barge_phase;

/* What a rank has sent, to how many ranks, and how often it has opened an input or output file. */
typedef struct barge_usage {
    uint64_t peers, messages, bytes, opens;
} barge_usage;

/* Local. From now on, usage counts toward `phase`. */
BARGE_INTERNAL void barge_phase_begin(barge_context *context, barge_phase phase);
BARGE_INTERNAL barge_usage barge_context_usage(const barge_context *context, barge_phase phase);

/* Local, from any thread. */
BARGE_INTERNAL void barge_count_open(barge_context *context);

/* Local. Seconds on a monotonic clock. */
BARGE_INTERNAL double barge_seconds(void);

enum { BARGE_HUGE_PAGE = 2 << 20 }; /* a large block starts at one */

/* barge_allocate, for a block that is filled only as fast as `bytes_given_up` of others are freed. */
BARGE_INTERNAL void *barge_allocate_instead(barge_context *context, size_t count, size_t size, size_t bytes_given_up);

/* For the context's own thread. Before several threads fill a new block: faults its huge pages in, one thread for each.
 * Otherwise the kernel clears a page for every thread that faults on it at once. Zeros stay zeros. */
BARGE_INTERNAL void barge_touch(const barge_context *context, void *memory);

/* For the context's own thread. barge_free, with the kernel's work for a large block shared among threads. */
BARGE_INTERNAL void barge_free_on_team(const barge_context *context, void *memory);

/* How many more bytes the host could give. It reads a few small files. */
BARGE_INTERNAL uint64_t barge_memory_available(void);

/* The other modules of core also see inside the context. */
#ifdef BARGE_IN_CORE
#include "state.h"
#include "ticker.h"
#endif

#endif
