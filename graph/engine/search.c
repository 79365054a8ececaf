/* Starts a search, chooses how to run it, and does what both ways share. */
#include "question.h"
#include "runtime/runtime.h"
#include "search_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <math.h>
#include <omp.h>

enum { START_TARGETS = 4096 };

bool barge_pile_grow(barge_context *context, barge_pile *pile, size_t more) {
    if (pile->count + more <= pile->capacity) return true;
    const size_t capacity = barge_max(barge_max(2 * pile->capacity, pile->count + more), 256);
    uint32_t *items = barge_failed(context) ? NULL : barge_allocate(context, capacity, sizeof *items);
    if (!items) return false;
    if (pile->count > 0) memcpy(items, pile->items, pile->count * sizeof *items);
    barge_free(pile->items);
    *pile = (barge_pile){items, pile->count, capacity};
    return true;
}

barge_status barge_search_connect(search_run *run, size_t record_size, barge_handler_fn *handler, void *user) {
    const barge_mailbox_spec spec = {record_size, true, run->graph->slots, 0, handler, user};
    barge_context *context = run->graph->context;
    return barge_ranks(context) > 1 ? barge_mailbox_create(context, &spec, &run->mailbox)
                                    : barge_agree(context, run->search->name);
}

barge_status barge_search_send_ghosts(search_run *run, size_t record_size) {
    if (!run->mailbox) return BARGE_OK;
    barge_outbox *outbox = barge_mailbox_outbox(run->mailbox);
    const barge_adjacency *sides = run->frame.sides, *last_side = sides + run->frame.side_count - 1;
    for (barge_searcher *own = run->searchers; own < run->searchers + run->threads; own++->ghosts.count = 0) {
        for (const uint32_t *ghost = own->ghosts.items; ghost != own->ghosts.items + own->ghosts.count; ghost++) {
            const barge_address owner =
                barge_target_neighbor(*ghost < last_side->first_ghost ? sides : last_side, *ghost).address;
            if (record_size == sizeof(uint64_t))
                barge_send(outbox, owner, label_of(run, *ghost), sizeof(uint64_t));
            else
                barge_send(outbox, owner, label_of(run, *ghost), record_size);
        }
    }
    return barge_flush(run->mailbox);
}

static barge_snapshot snapshot_of(const search_run *run) {
    const uint64_t question = barge_question(run->search->name, run->options.parameters, run->options.parameter_bytes);
    return (barge_snapshot){run->graph,
                            barge_mix(question + run->options.max_steps) + run->options.ignores_direction,
                            run->report.steps,
                            .columns = {run->frame.labels},
                            {run->search->label_size}};
}

barge_status barge_search_end_step(search_run *run) {
    run->report.steps++;
    barge_checkpoint *checkpoint = run->options.checkpoint;
    bool due = false;
    const barge_status status = checkpoint ? checkpoint->is_due(checkpoint, &due) : BARGE_OK;
    if (status != BARGE_OK || !due) return status;
    const barge_snapshot snapshot = snapshot_of(run);
    return checkpoint->save(checkpoint, &snapshot);
}

/* It is not known whose edges had been followed, so all that are reached start again. */
static barge_status resume(search_run *run) {
    barge_snapshot saved = snapshot_of(run);
    const barge_status status = run->options.checkpoint->resume(run->options.checkpoint, &saved);
    run->report.steps = saved.steps;
    if (status != BARGE_OK || saved.steps == 0) return status;
    for (int worker = 0; worker < run->threads; worker++) run->searchers[worker].taken.count = 0;
    for (uint32_t slot = 0; slot < run->graph->slots; slot++)
        if (run->search->distance(label_of(run, slot)) < INFINITY)
            barge_pile_add(run->graph->context, &run->searchers->taken, slot);
    return BARGE_OK;
}

static barge_status choose_and_run(search_run *run) {
    uint64_t extremes[2] = {0, 0}; /* the bits of the labels, and their complement */
    for (const barge_searcher *own = run->searchers; own < run->searchers + run->threads; own++) {
        for (size_t i = 0; i < own->taken.count; i++) {
            uint64_t bits = 0;
            memcpy(&bits, label_of(run, own->taken.items[i]), run->search->label_size);
            extremes[0] = barge_max(extremes[0], bits);
            extremes[1] = barge_max(extremes[1], ~bits);
        }
    }
    const barge_status status = barge_reduce(run->graph->context, extremes, 2, BARGE_UINT64, BARGE_MAX);
    if (status != BARGE_OK) return status;
    return run->in_edges.graph && !run->search->is_weighted && extremes[0] == ~extremes[1]
               ? barge_search_levels(run, extremes[0])
               : barge_search_buckets(run);
}

static barge_status find_edges(search_run *run) {
    barge_search_frame *frame = &run->frame;
    barge_status status = barge_graph_adjacency(run->graph, &frame->sides[0]);
    if (status == BARGE_OK && (!run->search->is_weighted || run->options.ignores_direction))
        status = barge_graph_in_adjacency(run->graph, &run->in_edges);
    frame->sides[1] = run->in_edges;
    frame->side_count = run->options.ignores_direction && !run->graph->summary.undirected ? 2 : 1;
    run->targets =
        barge_ranks(frame->context) > 1 ? frame->sides[frame->side_count - 1].target_count : run->graph->slots;
    return status;
}

static barge_status start(search_run *run, void *labels) {
    barge_context *context = run->graph->context;
    run->searchers = barge_allocate_zeroed(context, (size_t)run->threads, sizeof *run->searchers);
    run->frame.labels =
        barge_ranks(context) > 1 ? barge_allocate(context, run->targets, run->search->label_size) : labels;
    const barge_status status = barge_agree(context, run->search->name);
    if (status != BARGE_OK) return status;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, run->targets))
    for (size_t first = 0; first < run->targets; first += START_TARGETS)
        run->search->start(&run->frame, (uint32_t)first, (uint32_t)barge_min(first + START_TARGETS, run->targets),
                           &run->searchers[omp_get_thread_num()].taken);
    return run->options.checkpoint ? resume(run) : BARGE_OK;
}

static void release(search_run *run) {
    for (int worker = 0; run->searchers && worker < run->threads; worker++) {
        const barge_searcher *own = &run->searchers[worker];
        for (size_t bucket = 0; bucket <= BARGE_BUCKETS; bucket++) barge_free(own->buckets[bucket].items);
        barge_free(own->taken.items);
        barge_free(own->ghosts.items);
    }
    barge_free(run->searchers);
    barge_free(run->frame.marks);
    barge_mailbox_destroy(run->mailbox);
}

barge_status barge_search_run(barge_graph *graph, const barge_search *search, const barge_search_options *options,
                              void *labels, barge_search_report *report) {
    if (!graph || !search) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    search_run run = {graph, search, options ? *options : (barge_search_options){0}, .threads = barge_threads(context)};
    run.frame = (barge_search_frame){context, run.options.parameters, graph->out_degrees, .slots = graph->slots,
                                     graph->has_locality};
    if ((!labels && graph->slots > 0) || (search->label_size != 4 && search->label_size != 8))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs a place for labels of 4 or 8 bytes", search->name);
    barge_check_parameters(context, search->name, run.options.checkpoint, run.options.parameters,
                           run.options.parameter_bytes);
    barge_status status = find_edges(&run);
    if (status == BARGE_OK) status = start(&run, labels);
    if (status == BARGE_OK) status = choose_and_run(&run);
    if (run.frame.labels != labels) {
        if (status == BARGE_OK && labels && run.frame.labels)
            memcpy(labels, run.frame.labels, graph->slots * search->label_size);
        barge_free(run.frame.labels);
    }
    if (report) *report = run.report;
    release(&run);
    return status;
}
