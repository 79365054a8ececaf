#include "seeds.h"

#include <barge/exchange.h>

static barge_status add_named_seeds(const cli_job *job, double *teleport) {
    const cli_list *seeds = &job->run->settings.seeds;
    barge_address addresses[CLI_LIST_CAPACITY];
    search_tally tally;
    BARGE_TRY(cli_job_search(job, "--seed", seeds->items, seeds->count, cli_seed_search(job), addresses, &tally));
    cli_say_skipped_seeds(job, &tally);
    for (size_t i = 0; i < seeds->count; i++)
        if (addresses[i].rank == (uint32_t)barge_rank(job->run->context)) teleport[addresses[i].slot] += 1;
    return BARGE_OK;
}

barge_status read_seeds(const cli_job *job, double *teleport) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    if (settings->seeds.count > 0) BARGE_TRY(add_named_seeds(job, teleport));
    search_tally in_file = {0};
    if (settings->personalize)
        BARGE_TRY(barge_weights_read(job->graph, settings->personalize, cli_seed_search(job), teleport, &in_file));
    cli_say_skipped_seeds(job, &in_file);

    uint64_t seeds = 0;
    for (uint32_t slot = 0; slot < barge_graph_slots(job->graph); slot++) seeds += teleport[slot] > 0;
    BARGE_TRY(barge_reduce(context, &seeds, 1, BARGE_UINT64, BARGE_SUM));
    if (seeds > 0)
        cli_say(job->run, "Teleports go to %s.", cli_counted(seeds, "vertex", "vertices").text);
    else if (settings->personalize && (in_file.known > 0 || in_file.unknown == 0))
        barge_fail(context, BARGE_ERROR_INPUT, "%s: no vertex has a weight above zero; give at least one",
                   settings->personalize);
    else
        barge_fail(context, BARGE_ERROR_INPUT, "none of the seeds is a vertex of the graph; give at least one that is");
    return barge_agree(context, "reading the seeds");
}
