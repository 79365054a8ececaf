/* What the machine, and any container or batch system around the process, lets it use, and how busy it is.
 * `root` is put before /proc and /sys. It is "" except in tests. */
#ifndef BARGE_HOST_H
#define BARGE_HOST_H

#include <barge/context.h>

/* How many more bytes the process can have, in memory or swap. */
BARGE_INTERNAL uint64_t barge_host_memory(const char *root);

/* The CPU quota of the process's control groups, in whole cores; UINT64_MAX if there is none. */
BARGE_INTERNAL uint64_t barge_host_core_quota(const char *root);

/* The host's cores less the threads that want one at this instant. All but the caller's, if the kernel does not say. */
BARGE_INTERNAL int barge_host_idle_cores(const char *root);

/* Seconds that the process's present threads have spent on a core, and waiting for one. */
typedef struct barge_thread_times {
    int threads;
    double running, queued;
} barge_thread_times;

BARGE_INTERNAL barge_thread_times barge_host_thread_times(const char *root);

BARGE_INTERNAL barge_simd barge_host_simd(void);

#endif
