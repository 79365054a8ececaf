/* A sleeping thread that calls a function at intervals. Counting its calls measures only time in which the process
 * could run, so a job that is suspended as a whole is not taken for dead when it resumes. */
#ifndef BARGE_TICKER_H
#define BARGE_TICKER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

typedef struct ticker {
    double seconds;
    void (*tick)(void *user);
    void *user;
    bool running;
    pthread_t thread;
    sem_t stop;
} ticker;

/* Set the first three fields first. False if there can be no thread. */
bool barge_ticker_start(ticker *clock);
void barge_ticker_stop(ticker *clock);

/* Starts a thread that leaves signals to the program's own. */
bool barge_thread_start(pthread_t *thread, void *(*function)(void *state), void *state);

#endif
