/* How a barge_step holds its aggregates. <barge/program.h> includes this once it has declared that type.
 *
 * The first few of each kind lie in the step itself, where constant indices let the compiler keep them in registers.
 * Any others lie in a row: the sums, then the minima, then the maxima. */
#ifndef BARGE_DETAIL_AGGREGATES_H
#define BARGE_DETAIL_AGGREGATES_H

#include <math.h>

typedef enum barge_aggregate_kind { BARGE_SUM_KIND, BARGE_MIN_KIND, BARGE_MAX_KIND } barge_aggregate_kind;
enum { BARGE_AGGREGATE_KINDS = 3 };

/* What a program's functions can do wrong. They cannot fail where they run, so the engine reports it afterwards. */
enum { BARGE_MISTAKE_INDEX = 1, BARGE_MISTAKE_DEGREES = 2 };

BARGE_FN double barge_aggregate_identity(barge_aggregate_kind kind) {
    if (kind == BARGE_SUM_KIND) return 0;
    return kind == BARGE_MIN_KIND ? HUGE_VAL : -HUGE_VAL;
}

BARGE_FN void barge_aggregate_fold(barge_aggregate_kind kind, double *into, double value) {
    if (kind == BARGE_SUM_KIND) *into += value;
    if (kind == BARGE_MIN_KIND) *into = value < *into ? value : *into;
    if (kind == BARGE_MAX_KIND) *into = value > *into ? value : *into;
}

BARGE_FN barge_aggregates barge_no_aggregates(void) {
    const barge_aggregates none = {{0}, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    return none;
}

BARGE_FN void barge_aggregates_fold(barge_aggregates *into, const barge_aggregates *from) {
    for (int i = 0; i < BARGE_PROGRAM_SUMS; i++) into->sum[i] += from->sum[i];
    for (int i = 0; i < BARGE_PROGRAM_EXTREMES; i++) {
        barge_aggregate_fold(BARGE_MIN_KIND, &into->min[i], from->min[i]);
        barge_aggregate_fold(BARGE_MAX_KIND, &into->max[i], from->max[i]);
    }
}

/* These two are for rows of `count` aggregates of each kind. */

BARGE_FN void barge_row_clear(double *row, unsigned count) {
    for (unsigned kind = 0; kind < BARGE_AGGREGATE_KINDS; kind++)
        for (unsigned i = 0; i < count; i++)
            row[kind * count + i] = barge_aggregate_identity((barge_aggregate_kind)kind);
}

BARGE_FN void barge_row_fold(double *into, const double *from, unsigned count) {
    for (unsigned kind = 0; kind < BARGE_AGGREGATE_KINDS; kind++)
        for (unsigned i = 0; i < count; i++)
            barge_aggregate_fold((barge_aggregate_kind)kind, &into[kind * count + i], from[kind * count + i]);
}

BARGE_FN bool barge_is_first_aggregate(barge_aggregate_kind kind, int index) {
    return (unsigned)index < (kind == BARGE_SUM_KIND ? (unsigned)BARGE_PROGRAM_SUMS : (unsigned)BARGE_PROGRAM_EXTREMES);
}

BARGE_FN double *barge_first_aggregate(barge_aggregates *aggregates, barge_aggregate_kind kind, int index) {
    if (kind == BARGE_SUM_KIND) return &aggregates->sum[index];
    return kind == BARGE_MIN_KIND ? &aggregates->min[index] : &aggregates->max[index];
}

BARGE_FN void barge_aggregate(barge_step *step, barge_aggregate_kind kind, int index, double value) {
    if (barge_is_first_aggregate(kind, index))
        barge_aggregate_fold(kind, barge_first_aggregate(&step->next, kind, index), value);
    else if ((unsigned)index < step->more_count)
        barge_aggregate_fold(kind, &step->more_next[(unsigned)kind * step->more_count + (unsigned)index], value);
    else
        step->mistakes |= BARGE_MISTAKE_INDEX;
}

BARGE_FN double barge_previous_aggregate(barge_step *step, barge_aggregate_kind kind, int index) {
    if (barge_is_first_aggregate(kind, index)) return *barge_first_aggregate(&step->previous, kind, index);
    if ((unsigned)index < step->more_count)
        return step->more_previous[(unsigned)kind * step->more_count + (unsigned)index];
    step->mistakes |= BARGE_MISTAKE_INDEX;
    return 0;
}

#endif
