/* A deadline counts only time in which the process could run, so a job that is suspended does not fail on resuming. */
#include "deadline.h"
#include "runtime/runtime.h"

#include <math.h>
#include <time.h>

double barge_gpu_timeout(const barge_context *context) {
    return context->options.timeout > 0 ? context->options.timeout : BARGE_DEFAULT_TIMEOUT;
}

bool barge_deadline_has_passed(gpu_deadline *deadline) {
    const double longest_gap = 0.1; /* between polls; in a longer one the process was stopped or had other work */
    const double now = barge_seconds();
    if (deadline->last_asked > 0) deadline->waited += fmin(now - deadline->last_asked, longest_gap);
    deadline->last_asked = now;
    return deadline->waited > deadline->seconds;
}

void barge_nap(void) { nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL); }

bool barge_join_within(pthread_t thread, double seconds) {
    gpu_deadline deadline = {.seconds = seconds};
    while (!barge_deadline_has_passed(&deadline)) {
        if (pthread_tryjoin_np(thread, NULL) == 0) return true;
        barge_nap();
    }
    pthread_detach(thread);
    return false;
}
