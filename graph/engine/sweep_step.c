/* A dense step: a sweep of all edges, whose update also works out the next messages. A backward one sweeps the reversed
 * graph, which has the same slots. */
#include "run.h"

#include "sweep/sweep.h"

/* Steps after a program has halted change nothing, so a GPU need not report after each, as long as the host has nothing
 * to do between them. It takes at most a quarter more than the program needs. */
static size_t steps_at_once(const engine_run *run) {
    const bool needs_host =
        run->options.between_steps || run->program->more_aggregates > 0 || run->flow == BARGE_BOTH_WAYS;
    if (!run->report.on_gpu || needs_host) return 1;
    const uint64_t done = run->report.steps;
    const uint64_t left = run->options.max_steps > 0 ? run->options.max_steps - done : UINT64_MAX;
    return barge_min(barge_min(1 + done / 4, BARGE_RECENT_PASSES), left);
}

barge_status barge_engine_sweep(engine_run *run) {
    barge_frame *frame = &run->frame;
    const barge_program *program = run->program;
    BARGE_TRY(barge_engine_require_sweepers(run));
    BARGE_TRY(barge_frontier_to_messages(run));
    frame->adds_inbox = run->flow == BARGE_BOTH_WAYS;
    if (frame->adds_inbox) {
        BARGE_TRY(barge_engine_require_inbox(run));
        BARGE_TRY(barge_sweep_with(run->sweepers[0], frame->messages, &program->keep_swept, frame, NULL));
    }

    barge_sweeper *sweeper = run->sweepers[flows_backward(run)];
    const size_t count = steps_at_once(run);
    const uint64_t first_number = frame->number;
    barge_totals totals[BARGE_RECENT_PASSES];
    for (size_t i = 0; i < count; i++) {
        frame->number = first_number + i;
        frame->follows = i > 0;
        BARGE_TRY(
            barge_sweep_with(sweeper, frame->messages, &program->update_swept, frame, count == 1 ? totals : NULL));
        barge_frontier_swap_messages(run);
    }
    if (count > 1) BARGE_TRY(barge_sweeper_recall(sweeper, count, totals));
    frame->follows = false;
    frame->adds_inbox = false;

    size_t last = 0;
    barge_tally tally = barge_tally_of_totals(&totals[0]);
    while (last + 1 < count && !tally.mistakes && !barge_engine_has_halted(run, &tally))
        tally = barge_tally_of_totals(&totals[++last]);
    frame->number = first_number + last;
    return barge_engine_conclude(run, tally, run->row_count);
}
