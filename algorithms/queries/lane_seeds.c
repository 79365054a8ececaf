/* Gives lanes their queries' seeds and exclusions. A GPU gets them as lists, so a query costs the host only what it
 * names. */
#include "lane_set.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

typedef struct starting_lane {
    lane_set *set;
    uint32_t index;
} starting_lane;

static void send_seeds(lane_set *set) {
    lane_job *job = &set->work.job;
    barge_gpu_upload(set->graph->batch->context, job->seeds, set->seeds, job->seed_count * sizeof *set->seeds);
    barge_lanes_launch(set, set->passes->plant, barge_divide_up(job->seed_count, LANE_THREADS));
    job->seed_count = 0;
}

static void list_seed(starting_lane to, uint32_t slot, double teleport) {
    lane_job *job = &to.set->work.job;
    to.set->seeds[job->seed_count++] = (lane_seed){.teleport = teleport, .slot = slot, .lane = to.index};
    if (job->seed_count == SENT_SEEDS) send_seeds(to.set);
}

static void exclude(uint32_t slot, void *user) {
    const starting_lane *to = user;
    if (to->set->graph->method == LANES_ON_GPU)
        list_seed(*to, slot, 0);
    else
        to->set->work.job.excluded[slot] |= 1U << to->index;
}

/* Returns the roundings in this rank's teleports. */
static double plant(starting_lane to, size_t query) {
    const query_batch *batch = to.set->graph->batch;
    const lane_job *job = &to.set->work.job;
    const bool is_on_gpu = to.set->graph->method == LANES_ON_GPU;
    double *teleports = is_on_gpu ? to.set->teleports : job->teleports + to.index;
    const size_t stride = is_on_gpu ? 1 : job->lanes;
    const seed_list list = seeds_of(batch, query);
    const seed_facts facts = batch->facts[query];
    const double scale = 1 / facts.total;
    double sizes = 0; /* of the sums, since a repeated seed is rounded each time */
    for (size_t i = 0; i < list.count; i++) {
        const double weight = own_weight(&list, i);
        if (weight == 0) continue;
        const uint32_t slot = list.seeds[i].slot;
        teleports[slot * stride] += weight / facts.largest * scale;
        sizes += teleports[slot * stride];
        if (!is_on_gpu) job->seeded[slot] |= 1U << to.index;
    }
    for (size_t i = 0; is_on_gpu && i < list.count; i++) {
        const uint32_t slot = list.seeds[i].slot;
        if (own_weight(&list, i) == 0 || teleports[slot] == 0) continue;
        list_seed(to, slot, teleports[slot]);
        teleports[slot] = 0;
    }
    return sizes;
}

barge_status barge_lanes_start(lane_set *set, lane_mask lanes, const size_t *queries) {
    const query_batch *batch = set->graph->batch;
    lane_job *job = &set->work.job;
    job->chosen = lanes;
    job->has_base &= ~lanes;
    BARGE_TRY(barge_lanes_visit(set, &set->passes->forget));
    double roundings[MOST_LANES] = {0};
    FOR_LANES (index, lanes) {
        starting_lane to = {.set = set, .index = index};
        roundings[index] = plant(to, queries[index]);
        BARGE_TRY(barge_batch_visit_excluded(batch, queries[index], exclude, &to));
    }
    if (job->seed_count > 0) send_seeds(set);
    if (barge_ranks(batch->context) > 1)
        BARGE_TRY(barge_reduce(batch->context, roundings, job->lanes, BARGE_DOUBLE, BARGE_SUM));
    FOR_LANES (index, lanes)
        set->lanes[index] = (lane){.weight = 1,
                                   .newest = job->current,
                                   .teleport_roundings = 1 + batch->facts[queries[index]].roundings + roundings[index]};
    BARGE_TRY(barge_lanes_visit(set, &set->passes->start));
    BARGE_TRY(barge_lanes_add_up(set));
    FOR_LANES (index, lanes) {
        lane *started = &set->lanes[index];
        started->to_seeds = 1 - job->damping + job->damping * started->sums.dangling;
    }
    return BARGE_OK;
}
