/* Tells a stopped or lost rank from a slow one. The ranks form a ring, in which each sends the next a heartbeat now and
 * then. Where MPI allows it a sleeping thread does that, so a rank that is busy for hours is still heard. Otherwise
 * the waiting loop does it, and only if the user has set a timeout. */
#ifndef BARGE_HEARTBEAT_H
#define BARGE_HEARTBEAT_H

#include <barge/run.h>

typedef struct heartbeat heartbeat;

/* Collective. Agrees on the timeout, and gives the context a heartbeat if there is one. */
barge_status barge_heartbeat_start(barge_context *context);

/* Every rank stops its heartbeat before the release. These all ignore null. */
void barge_heartbeat_stop(heartbeat *ring);
void barge_heartbeat_release(heartbeat *ring);

/* For the waiting loop. Breaks the context once a rank is lost. */
void barge_heartbeat_check(heartbeat *ring);

/* Makes the rank that notices a loss call `end_job`, on any thread, rather than tell the others. */
void barge_heartbeat_on_loss(heartbeat *ring, barge_error_fn *end_job, void *user);

#endif
