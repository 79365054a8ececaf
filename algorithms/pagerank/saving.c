#include "saving.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/texts.h>

static uint64_t hash_of(const double *numbers, size_t count) {
    return barge_text_hash((barge_text){(const char *)numbers, count * sizeof *numbers});
}

barge_status barge_saving_resume(saving *saved, const pagerank_state *state, const barge_pagerank_options *options) {
    if (!options->checkpoint) return BARGE_OK;
    barge_graph *graph = state->graph;
    barge_context *context = barge_graph_context(graph);
    *saved = (saving){state, options->checkpoint,
                      .scores = barge_allocate(context, barge_graph_slots(graph), sizeof(double))};
    saved->room = state->on_gpu ? barge_gpu_allocate(context, barge_graph_slots(graph), sizeof(double)) : saved->scores;
    uint64_t question = 0;
    /* A teleport weight may be a sum, whose last bits depend on the ranks. */
    for (uint32_t slot = 0; options->teleport && slot < barge_graph_slots(graph); slot++)
        question += barge_mix(barge_graph_ids(graph)[slot] + hash_of(&(double){(float)state->teleport[slot]}, 1));
    const barge_status status = barge_reduce(context, &question, 1, BARGE_UINT64, BARGE_SUM);
    const double numbers[] = {options->damping, options->tolerance, options->fixed_steps, (double)options->iterations,
                              options->dangling_uniform};
    saved->snapshot = (barge_snapshot){graph,
                                       question + hash_of(numbers, sizeof numbers / sizeof *numbers),
                                       .columns = {saved->scores},
                                       {sizeof(double)}};
    return status == BARGE_OK ? saved->checkpoint->resume(saved->checkpoint, &saved->snapshot) : status;
}

barge_status barge_saving_step(saving *saved, uint64_t steps, correction *run, bool must) {
    bool due = false;
    barge_status status = saved->checkpoint ? saved->checkpoint->is_due(saved->checkpoint, &due) : BARGE_OK;
    if (status != BARGE_OK || !saved->checkpoint || !(due || must)) return status;
    if (run) status = barge_correction_peek(run, saved->room);
    if (status == BARGE_OK)
        status = barge_pagerank_unshare(saved->state, run ? saved->room : saved->state->vectors.shares, saved->room,
                                        saved->scores);
    saved->snapshot.steps = steps;
    return status == BARGE_OK ? saved->checkpoint->save(saved->checkpoint, &saved->snapshot) : status;
}

void barge_saving_release(saving *saved) {
    if (saved->state && saved->state->on_gpu) barge_gpu_free(barge_graph_context(saved->state->graph), saved->room);
    barge_free(saved->scores);
}
