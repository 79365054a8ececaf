#include "launch.h"
#include "runtime/runtime.h"

#include "option_table.h"

#include <barge/exchange.h>

#include <stdlib.h>

barge_status cli_check_same_arguments(const cli_run *run) {
    uint64_t first[CLI_MOST_OPTIONS + 1];
    memcpy(first, run->settings.prints, sizeof first);
    const barge_status status = barge_broadcast(run->context, 0, first, sizeof first);
    if (status != BARGE_OK) return status;
    for (size_t i = 0; i <= CLI_MOST_OPTIONS; i++) {
        const char *option = i < cli_option_count ? cli_options[i].name : NULL;
        if (first[i] != run->settings.prints[i] && !(option && strcmp(option, "threads") == 0))
            barge_fail(run->context, BARGE_ERROR_ARGUMENT,
                       "ranks 0 and %d differ in %s%s; give all ranks the same arguments", barge_rank(run->context),
                       option ? "--" : "their inputs", option ? option : "");
    }
    return barge_agree(run->context, "comparing arguments");
}

barge_status cli_check_binding(const cli_run *run) {
    enum { THREADS_OF_A_CORE = 2 };
    const barge_placement place = barge_context_placement(run->context);
    const bool by_slurm = getenv("SLURM_STEP_ID") && !getenv("OMPI_COMM_WORLD_SIZE");
    const bool is_launched = by_slurm || getenv("OMPI_COMM_WORLD_SIZE") || barge_ranks(run->context) > 1;
    const bool is_held_back = place.cores <= THREADS_OF_A_CORE || barge_threads(run->context) > place.cores;
    const bool wants_one_thread = barge_threads_were_chosen(run->context) && barge_threads(run->context) <= place.cores;
    uint64_t idle = is_launched && is_held_back && !wants_one_thread && place.idle_cores >= place.ranks_on_host
                        ? (uint64_t)place.idle_cores
                        : 0;
    const barge_status status = barge_reduce(run->context, &idle, 1, BARGE_UINT64, BARGE_MAX);
    if (status == BARGE_OK && idle > 0)
        cli_say(run, "Warning: the launcher has pinned ranks, and left %s idle on a host; give %s.",
                cli_counted(idle, "core", "cores").text,
                by_slurm ? "srun --cpus-per-task or --cpu-bind=none" : "mpirun --bind-to none");
    return status;
}
