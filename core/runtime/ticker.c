/* The thread sleeps on a semaphore with a deadline, so that it can be stopped at once. */
#include "ticker.h"
#include "runtime.h"

#include <signal.h>
#include <time.h>

static void *run(void *state) {
    ticker *clock = state;
    for (;;) {
        const double due = barge_seconds() + clock->seconds;
        const struct timespec until = {.tv_sec = (time_t)due, .tv_nsec = (long)((due - (double)(time_t)due) * 1e9)};
        if (sem_clockwait(&clock->stop, CLOCK_MONOTONIC, &until) == 0) return NULL;
        clock->tick(clock->user);
    }
}

bool barge_thread_start(pthread_t *thread, void *(*function)(void *state), void *state) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, function, state) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool barge_ticker_start(ticker *clock) {
    sem_init(&clock->stop, 0, 0);
    clock->running = barge_thread_start(&clock->thread, run, clock);
    return clock->running;
}

void barge_ticker_stop(ticker *clock) {
    if (!clock->running) return;
    sem_post(&clock->stop);
    pthread_join(clock->thread, NULL);
    sem_destroy(&clock->stop);
    clock->running = false;
}
