/* The highest rows of lanes. One pass finds the best vertex of each span, in all the lanes that ask. The rows lie in
 * the spans with the highest bests, so only those are looked at again: on a GPU by a kernel, which sends just the rows.
 */
#include "lane_set.h"

#include <barge/detail/numbers.h>

static size_t rows_for(const lane_job *job, lane_mask lanes) {
    return (size_t)__builtin_popcount(lanes) * ((size_t)job->top + 1);
}

barge_status barge_lanes_find_rows(lane_set *set, lane_mask lanes) {
    lane_job *job = &set->work.job;
    job->chosen = lanes;
    job->in_second = 0;
    set->work.factors = (lane_factors){0};
    FOR_LANES (index, lanes) {
        const lane *own = &set->lanes[index];
        job->in_second |= (own->newest ^ own->result.is_before_step) << index;
        set->work.factors.scores.factors[index] = own->result.factor;
        set->work.factors.scores.radius_rates[index] = own->result.radius_rate;
    }
    BARGE_TRY(barge_lanes_visit(set, &set->passes->find_bests));
    if (set->graph->method != LANES_ON_GPU) return BARGE_OK;
    barge_context *context = set->graph->batch->context;
    barge_lanes_launch(set, set->passes->choose_rows, job->lanes);
    barge_gpu_download(context, set->rows, job->rows, rows_for(job, lanes) * sizeof *set->rows);
    return barge_agree(context, "barge_pagerank_many");
}

static void offer(const lane_set *set, uint32_t index, size_t slot, double score, top_rows *top) {
    const query_batch *batch = set->graph->batch;
    const barge_ranked row = {.id = barge_graph_ids(batch->graph)[slot],
                              .address = {.rank = batch->rank, .slot = (uint32_t)slot},
                              .score = score};
    const double radius = set->lanes[index].result.radius_rate * divisor_of(set->graph->degrees.out_weights[slot]);
    barge_top_offer(top, (candidate){.row = row, .radius = radius});
}

static void offer_rows_of_gpu(const lane_set *set, uint32_t index, top_rows *top) {
    const lane_job *job = &set->work.job;
    const lane_row *row = set->rows + rows_for(job, job->chosen & ((1U << index) - 1));
    for (; !row->is_last; row++) offer(set, index, row->slot, row->best.score, top);
    barge_top_leave_out(top, row->best.score, row->best.limit);
}

static void offer_best_spans(const lane_set *set, uint32_t index, top_rows *top) {
    const lane_job *job = &set->work.job;
    const lane_best *bests = job->span_bests + (size_t)index * job->spans;
    /* If the bests alone fill the rows, nothing below the last of them has one. */
    for (size_t span = 0; span < job->spans; span++)
        barge_top_offer(top, (candidate){.row = {.id = bests[span].id, .score = bests[span].score}});
    const barge_ranked lowest = top->count == top->capacity ? top->kept[0].row : (barge_ranked){.score = -INFINITY};
    const lane_best threshold = {.score = lowest.score, .id = lowest.id};
    barge_top_clear(top);
    for (size_t span = 0; span < job->spans; span++) {
        if (is_better(&threshold, &bests[span])) {
            barge_top_leave_out(top, bests[span].score, bests[span].limit);
            continue;
        }
        const size_t end = barge_min((span + 1) * BARGE_SPAN_SLOTS, job->slots);
        for (size_t slot = span * BARGE_SPAN_SLOTS; slot < end; slot++) {
            const lane_best own = candidate_at(job, &set->work.factors, index, slot);
            if (own.score < 0 || (own.score < top->next_score && own.limit <= top->next_limit)) continue;
            offer(set, index, slot, own.score, top);
        }
    }
}

barge_status barge_lanes_take_rows(const lane_set *set, uint32_t index, top_rows *top) {
    barge_top_clear(top);
    if (set->graph->method == LANES_ON_GPU)
        offer_rows_of_gpu(set, index, top);
    else
        offer_best_spans(set, index, top);
    barge_top_widen(top, set->lanes[index].result.radius);
    return barge_top_finish(set->graph->batch->context, top);
}
