/* Limits how long a rank waits for CUDA or NCCL, neither of which has a timeout of its own. The heartbeat cannot do
 * that, since it goes on while the rank waits. */
#ifndef BARGE_GPU_DEADLINE_H
#define BARGE_GPU_DEADLINE_H

#include <barge/context.h>

#include <pthread.h>

/* Set `seconds`, and leave the rest zero. */
typedef struct gpu_deadline {
    double seconds, waited, last_asked;
} gpu_deadline;

/* The context's timeout, or else the default; it may be INFINITY. */
double barge_gpu_timeout(const barge_context *context);

/* To be asked often, from the start of the wait. */
bool barge_deadline_has_passed(gpu_deadline *deadline);

/* False if the thread still runs after so long. It is then detached, and what it uses must never be freed. */
bool barge_join_within(pthread_t thread, double seconds);

/* Sleeps between two polls of something that takes many milliseconds. */
void barge_nap(void);

#endif
