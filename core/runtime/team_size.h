/* Decides how many threads can run at once without queueing for a core. It reads nothing itself, so tests can feed it.
 */
#ifndef BARGE_TEAM_SIZE_H
#define BARGE_TEAM_SIZE_H

#include <barge/base.h>

/* What has been seen since the last decision. */
typedef struct barge_load {
    double now;
    int idle_cores;      /* on the whole host, at this instant */
    int widest;          /* the largest team that has run since, or 1 */
    double queued_share; /* of the time that the process's threads wanted a core, how much they spent waiting for it */
} barge_load;

typedef struct barge_team_size {
    int most, size;
    double grow_from; /* the time before which it does not grow */
    double pause;     /* how long the next setback holds it back */
} barge_team_size;

/* The size for a team that has not run yet: the calling thread, and one more for each idle core. */
BARGE_INTERNAL barge_team_size barge_team_size_first(int most, barge_load load);

BARGE_INTERNAL void barge_team_size_adjust(barge_team_size *team, barge_load load);

#endif
