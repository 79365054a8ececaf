/* The end of a pass: adds up over the ranks what the vertices have counted and contributed, and reports what the
 * program did wrong. */
#include "run.h"

#include "row_kernels.h"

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

static void launch_rows(const engine_run *run, uint64_t from_rows, double *to, uint64_t to_rows) {
    const row_job job = {.from = run->frame.more_rows,
                         .to = to,
                         .from_rows = from_rows,
                         .to_rows = to_rows,
                         .count = run->program->more_aggregates};
    const uint64_t blocks = barge_divide_up(to_rows * BARGE_AGGREGATE_KINDS * job.count, ROW_THREADS);
    barge_gpu_launch(run->context, barge_row_kernels.fold_rows, blocks,
                     &(barge_launch){.job = &job, .job_bytes = sizeof job});
}

void barge_engine_clear_rows(const engine_run *run) {
    const unsigned count = run->program->more_aggregates;
    if (run->report.on_gpu) {
        launch_rows(run, 0, run->frame.more_rows, run->row_count);
        return;
    }
    for (size_t row = 0; run->frame.more_rows && row < run->row_count; row++)
        barge_row_clear(run->frame.more_rows + row * BARGE_AGGREGATE_KINDS * count, count);
}

/* Folds this rank's rows into `more_previous`, and clears them. A GPU does so in rounds, and sends the host one row. */
static void fold_own_rows(const engine_run *run, size_t rows) {
    const unsigned count = run->program->more_aggregates;
    const size_t row_size = (size_t)BARGE_AGGREGATE_KINDS * count;
    if (run->report.on_gpu) {
        enum { ROWS_PER_THREAD = 64 };
        for (; rows > ROWS_PER_THREAD; rows = barge_divide_up(rows, ROWS_PER_THREAD))
            launch_rows(run, rows, run->frame.more_rows, barge_divide_up(rows, ROWS_PER_THREAD));
        launch_rows(run, rows, (double *)run->frame.more_previous, 1);
        barge_gpu_download(run->context, run->more_previous, run->frame.more_previous, row_size * sizeof(double));
        return;
    }
    barge_row_clear(run->more_previous, count);
    for (size_t row = 0; row < rows; row++) {
        barge_row_fold(run->more_previous, run->frame.more_rows + row * row_size, count);
        barge_row_clear(run->frame.more_rows + row * row_size, count);
    }
}

barge_status barge_engine_reduce_rows(engine_run *run, size_t rows) {
    const unsigned count = run->program->more_aggregates;
    if (count == 0) return BARGE_OK;
    const size_t row_bytes = (size_t)BARGE_AGGREGATE_KINDS * count * sizeof(double);
    fold_own_rows(run, rows);
    BARGE_TRY(barge_reduce_with(run->context, run->more_previous, count, row_bytes / count, fold_rows, NULL));
    if (run->report.on_gpu && has_peers(run))
        barge_gpu_upload(run->context, (void *)run->frame.more_previous, run->more_previous, row_bytes);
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
