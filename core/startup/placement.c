/* The ranks tell each other their hosts and the cores that they are bound to. Those that have cores in common share
 * them equally, and those on one host share its CPU quota. */
#include "placement.h"

#include "comm/comm.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <omp.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

typedef struct binding {
    char host[BARGE_HOST_BYTES];
    cpu_set_t cores;
} binding;

/* Asked for all cores, the kernel grants those of the job's control group. */
static uint64_t count_permitted_cores(const cpu_set_t *own) {
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    const bool is_known = sched_setaffinity(0, sizeof all, &all) == 0 && sched_getaffinity(0, sizeof all, &all) == 0;
    sched_setaffinity(0, sizeof *own, own);
    return (uint64_t)CPU_COUNT(is_known ? &all : own);
}

barge_status barge_placement_survey(barge_context *context, int *fair_share) {
    binding own = {0};
    gethostname(own.host, sizeof own.host - 1);
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_allgather(context, &own, sizeof own, &received, NULL));
    const binding *bindings = received;

    barge_placement *place = &context->placement;
    *place = (barge_placement){.ranks_on_host = 1, .cores = omp_get_num_procs()};
    memcpy(place->host, own.host, sizeof own.host);
    int ranks_on_same_cores = 1;
    cpu_set_t used = own.cores;
    for (int rank = 0; rank < context->ranks; rank++) {
        const binding *other = &bindings[rank];
        if (rank == context->rank || strcmp(other->host, own.host) != 0) continue;
        cpu_set_t shared;
        CPU_AND(&shared, &other->cores, &own.cores);
        CPU_OR(&used, &used, &other->cores);
        place->ranks_on_host++;
        place->rank_on_host += rank < context->rank;
        ranks_on_same_cores += CPU_COUNT(&shared) > 0;
    }

    const uint64_t quota = barge_host_core_quota("");
    const uint64_t permitted = barge_min(count_permitted_cores(&own.cores), quota);
    /* OMP_PROC_BIND narrows the binding of this thread alone, while the rank still has all its cores. */
    const uint64_t taken = barge_max((uint64_t)CPU_COUNT(&used), (uint64_t)place->cores);
    place->idle_cores = (int)(permitted - barge_min(permitted, taken));
    place->is_oversubscribed = (uint64_t)place->ranks_on_host > taken;

    const uint64_t share_of_cores = (uint64_t)(place->cores / ranks_on_same_cores);
    const uint64_t share_of_quota = quota / (uint64_t)place->ranks_on_host;
    *fair_share = (int)barge_max(barge_min(share_of_cores, share_of_quota), 1);
    return BARGE_OK;
}
