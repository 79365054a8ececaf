/* The team shrinks by as many threads as were queueing, and grows into idle cores, with exponential back-off.
 *
 * Only queueing shrinks it, since that is measured on our own threads. The host's count of idle cores is a hint: it
 * includes cores that we may not use, and is lowered by threads that are confined to them. */
#include "team_size.h"

#include <math.h>

/* A thread that shares its core waits half of the time. Half of that is more than the kernel's own work explains. */
static const double least_queueing_threads = 0.25;

/* A try that fails costs a few time slices, or about 10 ms; so does the first pause. */
static const double shortest_pause = 0.01, longest_pause = 1;

/* After so long, the team tries its full size even if no core seems idle. That also wins it a fair share from another
 * job that came first and took all cores. */
static const double longest_trust_in_hint = 0.25;

static int at_most(int size, int most) { return size < most ? size : most; }

barge_team_size barge_team_size_first(int most, barge_load load) {
    return (barge_team_size){
        .most = most, .size = at_most(1 + load.idle_cores, most), .grow_from = load.now, .pause = shortest_pause};
}

void barge_team_size_adjust(barge_team_size *team, barge_load load) {
    const double queueing_threads = load.queued_share * load.widest;
    if (load.widest > 1 && queueing_threads >= least_queueing_threads) {
        const int running_threads = load.widest - (int)ceil(queueing_threads);
        team->size = running_threads > 1 ? at_most(running_threads, team->size) : 1;
        team->grow_from = load.now + team->pause;
        team->pause = fmin(2 * team->pause, longest_pause);
        return;
    }
    if (load.widest > team->size) team->size = load.widest;
    if (load.widest == team->most && load.now > team->grow_from + team->pause) team->pause = shortest_pause;
    if (load.now >= team->grow_from + longest_trust_in_hint)
        team->size = team->most;
    else if (load.now >= team->grow_from)
        team->size = at_most(team->size + load.idle_cores, team->most);
}
