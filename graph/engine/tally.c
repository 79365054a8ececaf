/* The end of a pass: adds up over the ranks what the vertices have counted and contributed, and reports what the
 * program did wrong. */
#include "run.h"

#include <barge/detail/launch.h>
#include <barge/exchange.h>

barge_tally barge_tally_of_totals(const barge_totals *totals) {
    const double *sum = totals->sum;
    return (barge_tally){.aggregates = barge_aggregates_of(totals),
                         .active = (uint64_t)sum[BARGE_TOTAL_ACTIVE],
                         .active_edges = (uint64_t)sum[BARGE_TOTAL_ACTIVE_EDGES],
                         .settled_edges = (uint64_t)sum[BARGE_TOTAL_SETTLED_EDGES],
                         .any_bits = UINT64_MAX,
                         .has_unsettled = sum[BARGE_TOTAL_UNSETTLED] > 0,
                         .mistakes = (sum[BARGE_TOTAL_WRONG_INDEX] > 0 ? BARGE_MISTAKE_INDEX : 0U) |
                                     (sum[BARGE_TOTAL_MISSING_DEGREES] > 0 ? BARGE_MISTAKE_DEGREES : 0U)};
}

static void fold_tallies(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    barge_tally_fold(into, from);
}

barge_status barge_engine_reduce_tally(engine_run *run, barge_tally *tally) {
    if (!must_reduce(run)) return BARGE_OK;
    return barge_reduce_with(run->context, tally, 1, sizeof *tally, fold_tallies, NULL);
}

barge_status barge_engine_check_mistakes(engine_run *run, unsigned mistakes) {
    if (!mistakes) return BARGE_OK;
    const char *name = run->program->name;
    const unsigned more = run->program->more_aggregates;
    if (mistakes & BARGE_MISTAKE_DEGREES)
        barge_fail(run->context, BARGE_ERROR_ARGUMENT,
                   "%s uses in-degrees or sums of weights; #define BARGE_DEGREES before the include", name);
    else
        barge_fail(
            run->context, BARGE_ERROR_ARGUMENT,
            "%s uses an aggregate beyond its %u sums, %u minima and %u maxima; #define BARGE_AGGREGATES for more", name,
            (unsigned)barge_max(more, BARGE_PROGRAM_SUMS), (unsigned)barge_max(more, BARGE_PROGRAM_EXTREMES),
            (unsigned)barge_max(more, BARGE_PROGRAM_EXTREMES));
    return barge_agree(run->context, name);
}

static void fold_rows(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    barge_row_fold(into, from, (unsigned)count);
}

barge_status barge_engine_reduce_rows(engine_run *run, size_t rows) {
    const unsigned count = run->program->more_aggregates;
    if (count == 0) return BARGE_OK;
    const size_t row_size = (size_t)BARGE_AGGREGATE_KINDS * count;
    const size_t row_bytes = row_size * sizeof(double);
    if (run->report.on_gpu) barge_gpu_download(run->context, run->more_rows, run->frame.more_rows, rows * row_bytes);
    barge_row_clear(run->more_previous, count);
    for (size_t row = 0; row < rows; row++) {
        barge_row_fold(run->more_previous, run->more_rows + row * row_size, count);
        barge_row_clear(run->more_rows + row * row_size, count);
    }
    BARGE_TRY(barge_reduce_with(run->context, run->more_previous, count, row_bytes / count, fold_rows, NULL));
    if (run->report.on_gpu) {
        barge_gpu_upload(run->context, run->frame.more_rows, run->more_rows, rows * row_bytes);
        barge_gpu_upload(run->context, (void *)run->frame.more_previous, run->more_previous, row_bytes);
    }
    return BARGE_OK;
}

barge_status barge_engine_conclude(engine_run *run, barge_tally all, size_t rows) {
    BARGE_TRY(barge_engine_check_mistakes(run, all.mistakes));
    run->tally = all;
    run->frame.previous = all.aggregates;
    run->settled_edges += all.settled_edges;
    return barge_engine_reduce_rows(run, rows);
}

/* If all active vertices send the same, and getting it twice is like getting it once, then a step has only to find out
 * whom it reaches. So it moves bits instead of messages. Every level of a breadth-first search is like that. */
bool barge_engine_has_common_message(const engine_run *run) {
    const barge_tally *tally = &run->tally;
    return run->message_size <= sizeof tally->any_bits && tally->any_bits == tally->all_bits &&
           run->program->is_idempotent(&tally->any_bits);
}
