/* What a context knows of its threads. */
#ifndef BARGE_TEAM_H
#define BARGE_TEAM_H

#include "host.h"
#include "team_size.h"

typedef struct team_state {
    bool follows_load; /* false if the user chose the number of threads */
    bool is_started;   /* OpenMP's threads exist */
    bool is_worthwhile;
    uint64_t work_offered;

    bool may_change; /* a collective has ended since the last call of barge_team */
    barge_team_size fitting;
    int widest; /* since the last look at the load */
    double next_look;
    barge_thread_times times; /* at the last look */
} team_state;

/* Sets the context's threads: its options', or else OMP_NUM_THREADS, or else `fair_share`. */
void barge_team_init(barge_context *context, int fair_share);

/* For each collective. Only there may the team change, so code between two of them sees one size. */
static inline void barge_team_allow_change(team_state *team) { team->may_change = true; }

#endif
