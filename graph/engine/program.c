/* The step loop of vertex programs, which chooses between dense and sparse steps. */
#include "program_memory.h"
#include "question.h"
#include "sweeper.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/program.h>

#include <math.h>
#include <stdlib.h>

enum {
    SPARSE_EDGE_COST = 24, /* in edges of a dense step */
    DENSE_VERTEX_COST = 4,
    ADJACENCY_COST = 8 /* in dense steps */
};

typedef struct program_run {
    barge_graph *graph;
    const barge_program *program;
    barge_program_frame frame;
    program_memory memory;
    barge_sweeper *sweeper;
    barge_mailbox *mailbox;
    barge_totals totals;
    bool spans_are_listed;
    double missed_savings; /* in dense steps */
} program_run;

static barge_status start(program_run *run) {
    barge_graph *graph = run->graph;
    const barge_totals none = barge_no_totals();
    barge_status status = (run->memory.on_gpu ? barge_sweeper_create_on_gpu
                                              : barge_sweeper_create)(graph, run->program->combiner, &run->sweeper);
    if (status != BARGE_OK) return status;
    barge_program_memory_fill(&run->memory);
    run->frame.step = (barge_step){0, graph->summary.vertices, barge_aggregates_of(&none), barge_aggregates_of(&none)};
    status = barge_agree(graph->context, run->program->name);
    return status == BARGE_OK ? barge_visit_with(run->sweeper, &run->program->start, &run->frame, &run->totals)
                              : status;
}

/* Steps after a program has halted change nothing, so a GPU need not report after each. Leaves the number of the last
 * one that counted in the frame. */
static barge_status dense_steps(program_run *run, size_t count) {
    barge_program_frame *frame = &run->frame;
    const uint64_t first = frame->step.number;
    barge_totals totals[BARGE_RECENT_PASSES];
    barge_status status = BARGE_OK;
    for (size_t i = 0; status == BARGE_OK && i < count; i++) {
        void *sent = frame->messages;
        frame->step.number = first + i;
        frame->follows = i > 0;
        status = barge_sweep_with(run->sweeper, sent, &run->program->update_all, frame, count == 1 ? totals : NULL);
        frame->messages = frame->next_messages;
        frame->next_messages = sent;
    }
    if (status == BARGE_OK && count > 1) status = barge_sweeper_recall(run->sweeper, count, totals);
    if (status != BARGE_OK) return status;
    size_t last = 0;
    while (last + 1 < count && totals[last].sum[BARGE_TOTAL_ACTIVE] > 0) last++;
    run->totals = totals[last];
    frame->step.number = first + last;
    frame->follows = run->spans_are_listed = false;
    return BARGE_OK;
}

/* Lists the spans that have an active vertex: of those listed, or after a dense step of all. */
static void list_active_spans(program_run *run) {
    barge_program_frame *frame = &run->frame;
    const size_t candidates = run->spans_are_listed ? frame->listed_count : span_count(run->graph);
    frame->listed_count = 0;
    for (size_t i = 0; i < candidates; i++) {
        const uint32_t span = run->spans_are_listed ? frame->listed_spans[i] : (uint32_t)i;
        frame->span_is_listed[span] = barge_sweeper_span_totals(run->sweeper, span)->sum[BARGE_TOTAL_ACTIVE] > 0;
        if (frame->span_is_listed[span]) frame->listed_spans[frame->listed_count++] = span;
    }
    run->spans_are_listed = true;
}

static barge_status prepare_sparse_steps(program_run *run) {
    barge_context *context = run->graph->context;
    barge_program_frame *frame = &run->frame;
    const barge_mailbox_spec spec = {.record_size = run->program->combiner->value_size,
                                     .by_slot = true,
                                     .slots = run->graph->slots,
                                     .handler = run->program->receive,
                                     .user = frame};
    frame->inbox = barge_allocate(context, run->graph->slots, spec.record_size);
    frame->span_is_listed = barge_allocate(context, span_count(run->graph), 1);
    frame->listed_spans = barge_allocate(context, span_count(run->graph), sizeof *frame->listed_spans);
    barge_status status = barge_graph_adjacency(run->graph, &frame->adjacency);
    if (status == BARGE_OK) status = barge_mailbox_create(context, &spec, &run->mailbox);
    if (status != BARGE_OK) return status;
    list_active_spans(run); /* before the visit replaces their totals */
    return barge_visit(run->sweeper, run->program->clear_inbox, frame, NULL);
}

static int compare_spans(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Threads list spans in no fixed order, but totals are added in the order of the list. */
static void sort_listed_spans(program_run *run) {
    barge_program_frame *frame = &run->frame;
    if (frame->listed_count < span_count(run->graph) / 64) {
        qsort(frame->listed_spans, frame->listed_count, sizeof *frame->listed_spans, compare_spans);
        return;
    }
    for (uint32_t span = 0, filled = 0; filled < frame->listed_count; filled += frame->span_is_listed[span++])
        frame->listed_spans[filled] = span;
}

static barge_status sparse_step(program_run *run) {
    barge_program_frame *frame = &run->frame;
    if (!run->spans_are_listed) list_active_spans(run);
    barge_mailbox_produce(run->mailbox, frame->listed_count, run->program->send_span, frame);
    barge_status status = barge_flush(run->mailbox);
    if (status != BARGE_OK) return status;
    sort_listed_spans(run);
    status = barge_visit_spans(run->sweeper, frame->listed_spans, frame->listed_count, run->program->update_marked,
                               frame, &run->totals);
    list_active_spans(run);
    return status;
}

/* The adjacency is built only once dense steps have wasted what it costs, so a program that ends soon never pays. */
static bool chooses_sparse(program_run *run) {
    const barge_graph_summary graph = run->graph->summary;
    const double sparse =
        SPARSE_EDGE_COST * (run->totals.sum[BARGE_TOTAL_ACTIVE] + run->totals.sum[BARGE_TOTAL_ACTIVE_EDGES]);
    const double saving = 1 - sparse / ((double)graph.arcs + DENSE_VERTEX_COST * (double)graph.vertices);
    if (saving <= 0) return false;
    run->missed_savings += saving;
    return run->graph->out.state != CSR_NO_EDGES || run->missed_savings > ADJACENCY_COST;
}

uint64_t barge_question(const char *name, const void *parameters, size_t bytes) {
    return barge_mix(barge_text_hash((barge_text){name, strlen(name)})) +
           barge_text_hash((barge_text){parameters, bytes});
}

void barge_check_parameters(barge_context *context, const char *name, const barge_checkpoint *checkpoint,
                            const void *parameters, size_t bytes) {
    if (checkpoint && !parameters != !bytes)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a checkpoint needs the size of the parameters", name);
}

static barge_snapshot snapshot_of(program_run *run, const barge_program_options *options, uint64_t steps) {
    const barge_program *program = run->program;
    void *columns[PROGRAM_COLUMNS];
    barge_program_memory_fetch(&run->memory, columns);
    const uint64_t question =
        barge_question(program->name, options->parameters, options->parameter_bytes) + options->max_steps;
    return (barge_snapshot){run->graph,
                            question,
                            steps,
                            &run->totals,
                            sizeof run->totals,
                            {columns[0], columns[1], columns[2]},
                            {program->state_size, program->combiner->value_size, 1}};
}

static void count_active(barge_span span, void *frame) {
    const uint8_t *marks = ((const barge_program_frame *)frame)->marks + span.first_slot;
    for (uint32_t i = 0; i < span.count; i++) span.totals->sum[BARGE_TOTAL_ACTIVE] += marks[i];
}

static barge_status resume(program_run *run, const barge_program_options *options, barge_program_report *report) {
    barge_snapshot saved = snapshot_of(run, options, 0);
    const barge_status status = options->checkpoint->resume(options->checkpoint, &saved);
    report->steps = saved.steps;
    if (status != BARGE_OK || saved.steps == 0) return status;
    barge_program_memory_put_back(&run->memory);
    return run->memory.on_gpu ? BARGE_OK : barge_visit(run->sweeper, count_active, &run->frame, NULL);
}

static barge_status save_if_due(program_run *run, const barge_program_options *options, uint64_t steps) {
    bool due = false;
    const barge_status status = options->checkpoint->is_due(options->checkpoint, &due);
    if (status != BARGE_OK || !due) return status;
    const barge_snapshot snapshot = snapshot_of(run, options, steps);
    return options->checkpoint->save(options->checkpoint, &snapshot);
}

/* At most a quarter more than the program needs. */
static size_t steps_at_once(const program_run *run, const barge_program_options *options, uint64_t done) {
    const uint64_t left = options->max_steps > 0 ? options->max_steps - done : UINT64_MAX;
    return run->memory.on_gpu ? barge_min(barge_min(1 + done / 4, BARGE_RECENT_PASSES), left) : 1;
}

static barge_status take_steps(program_run *run, const barge_program_options *options, barge_program_report *report) {
    for (;;) {
        report->aggregates = barge_aggregates_of(&run->totals);
        report->halted = run->totals.sum[BARGE_TOTAL_ACTIVE] == 0;
        if (report->halted || (options->max_steps > 0 && report->steps == options->max_steps)) return BARGE_OK;

        run->frame.step.previous = report->aggregates;
        run->frame.step.number = report->steps + 1;
        const bool sparse =
            !run->memory.on_gpu &&
            (options->steps == BARGE_STEPS_AUTO ? chooses_sparse(run) : options->steps == BARGE_STEPS_SPARSE);
        report->sparse_steps += sparse;
        barge_status status = sparse && !run->mailbox ? prepare_sparse_steps(run) : BARGE_OK;
        if (status == BARGE_OK)
            status = sparse ? sparse_step(run) : dense_steps(run, steps_at_once(run, options, report->steps));
        report->steps = run->frame.step.number;
        if (status == BARGE_OK && options->checkpoint) status = save_if_due(run, options, report->steps);
        if (status != BARGE_OK) return status;
    }
}

barge_status barge_program_run(barge_graph *graph, const barge_program *program, const barge_program_options *options,
                               void *states, barge_program_report *report) {
    if (!graph || !program) return BARGE_ERROR_ARGUMENT;
    if (!states && graph->slots > 0)
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `states` is null", program->name);
    const barge_program_options chosen = options ? *options : (barge_program_options){0};
    barge_check_parameters(graph->context, program->name, chosen.checkpoint, chosen.parameters, chosen.parameter_bytes);
    program_run run = {graph, program, .frame = {0}};
    run.memory = barge_program_memory_plan(graph, program, &chosen, states, &run.frame);
    barge_program_report reached = {.on_gpu = run.memory.on_gpu};
    barge_status status = barge_agree(graph->context, program->name);
    if (status == BARGE_OK) status = start(&run);
    if (status == BARGE_OK && chosen.checkpoint) status = resume(&run, &chosen, &reached);
    if (status == BARGE_OK) status = take_steps(&run, &chosen, &reached);
    if (status == BARGE_OK) status = barge_program_memory_deliver(&run.memory);
    if (report) *report = reached;

    barge_program_memory_release(&run.memory);
    void *arrays[] = {run.frame.inbox, run.frame.span_is_listed, run.frame.listed_spans};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    barge_mailbox_destroy(run.mailbox);
    barge_sweeper_destroy(run.sweeper);
    return status;
}
