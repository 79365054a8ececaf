/* Tells a stopped or lost rank from a slow one. The ranks form a ring, in which each sends the next a heartbeat now and
 * then. Where MPI allows it a sleeping thread does that, so a rank that is busy for hours is still heard. Otherwise
 * the waiting loop does it, and only if the user has set a timeout. */
#ifndef BARGE_WATCH_H
#define BARGE_WATCH_H

#include <barge/run.h>

typedef struct rank_watch rank_watch;

rank_watch *barge_watch_create(barge_context *context, double timeout, bool has_thread);

/* Every rank starts its watch, and stops it before the release. These all ignore null. */
void barge_watch_start(rank_watch *watch, barge_context *context);
void barge_watch_stop(rank_watch *watch);
void barge_watch_release(rank_watch *watch);

/* What this rank is doing, for the message. Either may be null, to leave it as it is. */
void barge_watch_note(rank_watch *watch, const char *phase, const char *call);

/* For the waiting loop. Breaks the context once a rank is lost. */
void barge_watch_check(rank_watch *watch);

/* Makes the rank that notices a loss call `end_job`, on any thread, rather than tell the others. */
void barge_watch_on_loss(rank_watch *watch, barge_error_fn *end_job, void *user);

#endif
