#include "ticker.h"

#include <barge/context.h>

#include <signal.h>
#include <time.h>

static void *run(void *state) {
    ticker *clock = state;
    for (;;) {
        const double due = barge_seconds() + clock->seconds;
        const struct timespec until = {(time_t)due, (long)((due - (double)(time_t)due) * 1e9)};
        if (sem_clockwait(&clock->stop, CLOCK_MONOTONIC, &until) == 0) return NULL;
        clock->tick(clock->user);
    }
}

bool barge_ticker_start(ticker *clock) {
    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    sem_init(&clock->stop, 0, 0);
    clock->running = pthread_create(&clock->thread, NULL, run, clock) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return clock->running;
}

void barge_ticker_stop(ticker *clock) {
    if (!clock->running) return;
    sem_post(&clock->stop);
    pthread_join(clock->thread, NULL);
    sem_destroy(&clock->stop);
    clock->running = false;
}
