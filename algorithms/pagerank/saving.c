#include "saving.h"

#include "step.h"

#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

static uint64_t hash_of(const double *numbers, size_t count) {
    return barge_text_hash((barge_text){.bytes = (const char *)numbers, .size = count * sizeof *numbers});
}

/* This rank's part of a sum that does not depend on the partition; 0 for a null distribution. */
static uint64_t hash_distribution(const pagerank_problem *problem, const double *distribution) {
    if (!distribution) return 0;
    const uint64_t *ids = barge_graph_ids(problem->graph);
    uint64_t sum = 0;
    for (uint32_t slot = 0; slot < problem->slots; slot++) {
        /* A weight may be a sum, whose last bits depend on the ranks. */
        const double rounded = (float)distribution[slot];
        sum += barge_mix(ids[slot] + hash_of(&rounded, 1));
    }
    return sum;
}

/* A hash of all that decides the answer besides the graph. Checkpoints hold it, so it is part of their format. */
static barge_status hash_question(const pagerank_problem *problem, const barge_pagerank_options *options,
                                  uint64_t *question) {
    /* The factor tells the two distributions apart. */
    *question =
        hash_distribution(problem, problem->teleport) + 3 * hash_distribution(problem, problem->dangling_targets);
    BARGE_TRY(barge_reduce(problem->context, question, 1, BARGE_UINT64, BARGE_SUM));
    const double numbers[] = {options->damping, options->tolerance, options->fixed_steps, (double)options->iterations,
                              options->dangling_uniform};
    *question += hash_of(numbers, sizeof numbers / sizeof *numbers);
    return BARGE_OK;
}

static barge_status refresh_scores(void *user) {
    const saving *saved = user;
    const double *shares = saved->problem->vectors.shares;
    if (saved->run) {
        BARGE_TRY(barge_correction_peek(saved->run, saved->room));
        shares = saved->room;
    }
    return barge_pagerank_unshare(saved->problem, shares, saved->room, saved->scores);
}

barge_status barge_saving_resume(saving *saved, const pagerank_problem *problem,
                                 const barge_pagerank_options *options) {
    if (!options->checkpoint) return BARGE_OK;
    *saved = (saving){.problem = problem};
    saved->scores = barge_allocate(problem->context, problem->slots, sizeof(double));
    saved->room =
        problem->on_gpu ? barge_gpu_allocate(problem->context, problem->slots, sizeof(double)) : saved->scores;
    barge_snapshot snapshot = {.graph = problem->graph, .columns = {saved->scores}, .value_bytes = {sizeof(double)}};
    BARGE_TRY(hash_question(problem, options, &snapshot.question));
    saved->checkpointer = (barge_checkpointer){
        .checkpoint = options->checkpoint, .snapshot = snapshot, .refresh = refresh_scores, .user = saved};
    return barge_checkpointer_resume(&saved->checkpointer);
}

barge_status barge_saving_step(saving *saved, uint64_t steps, correction *run, bool must) {
    saved->run = run;
    return barge_checkpointer_step(&saved->checkpointer, steps, must);
}

void barge_saving_release(saving *saved) {
    if (!saved->problem) return;
    if (saved->problem->on_gpu) barge_gpu_free(saved->problem->context, saved->room);
    barge_free(saved->scores);
}
