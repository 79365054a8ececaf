/* The life of a run: checking its options, starting the vertices, and the loop of steps, hooks and checkpoints. */
#include "run.h"

#include <barge/detail/launch.h>

#include "util/util.h"

static void check_options(const engine_run *run) {
    const barge_program_options *options = &run->options;
    const char *name = run->program->name;
    if (!run->states && run->graph->slots > 0)
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "%s: `states` is null", name);
    if ((unsigned)options->steps > BARGE_STEPS_PULL || (unsigned)options->flow > BARGE_BOTH_WAYS)
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "%s: `steps` or `flow` has no such value", name);

    const char *copier = NULL;
    if (run->report.on_gpu) copier = "a GPU";
    if (options->between_steps) copier = "a hook";
    if (options->checkpoint) copier = "a checkpoint";
    if (copier && !options->parameters != !options->parameter_bytes)
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "%s: %s needs the size of the parameters", name, copier);
}

barge_status barge_engine_open(engine_run *run, barge_graph *graph, const barge_program *program,
                               const barge_program_options *options, void *states) {
    *run = (engine_run){.graph = graph,
                        .context = graph->context,
                        .program = program,
                        .message_size = program->combiner->value_size,
                        .states = states};
    if (options) run->options = *options;
    run->chosen_flow = run->options.flow;
    run->report.on_gpu = barge_has_gpu(graph->context) && program->combiner->kernels;
    run->frame = (barge_frame){.context = graph->context,
                               .slots = graph->slots,
                               .has_locality = graph->has_locality,
                               .vertices = graph->summary.vertices,
                               .previous = barge_no_aggregates()};
    check_options(run);

    const size_t parameter_bytes = run->options.parameter_bytes;
    if (run->options.between_steps && run->options.parameters) {
        run->parameters = barge_engine_allocate_on_host(run, parameter_bytes, 1, false);
        run->parameters_before = barge_engine_allocate_on_host(run, parameter_bytes, 1, false);
        if (run->parameters) memcpy(run->parameters, run->options.parameters, parameter_bytes);
    }
    run->more_previous = barge_engine_allocate_on_host(run, (size_t)BARGE_AGGREGATE_KINDS * program->more_aggregates,
                                                       sizeof(double), false);
    if (run->more_previous) barge_row_clear(run->more_previous, program->more_aggregates);
    return barge_agree(run->context, program->name);
}

static barge_tally start_chunk(const engine_run *run, uint32_t first, uint32_t end, const void *user BARGE_UNUSED) {
    return run->program->start(&run->frame, first, end);
}

/* A pass over all vertices that moves no message, on either processor. */
static barge_status visit_all(engine_run *run, chunk_fn *on_cpu, const barge_pass *on_gpu, barge_tally *all) {
    if (!run->report.on_gpu) {
        *all = barge_engine_over_slots(run, run->graph->slots, on_cpu, NULL);
        return barge_engine_reduce_tally(run, all);
    }
    barge_totals totals;
    BARGE_TRY(barge_visit_with(run->sweepers[!flows_forward(run)], on_gpu, &run->frame, &totals));
    *all = barge_tally_of_totals(&totals);
    return BARGE_OK;
}

barge_status barge_engine_start(engine_run *run) {
    BARGE_TRY(barge_engine_set_flow(run, run->chosen_flow));
    BARGE_TRY(barge_engine_place_vertices(run));
    run->form = FRONTIER_FLAGS;
    run->frame.number = run->report.steps;
    run->settled_edges = 0;
    barge_tally all;
    if (!run->resumed_flags) {
        BARGE_TRY(visit_all(run, start_chunk, &run->program->start_on_gpu, &all));
        return barge_engine_conclude(run, all, run->row_count);
    }
    /* The aggregates have come with the checkpoint, but the frontier has to be counted. */
    BARGE_TRY(visit_all(run, barge_engine_emit_chunk, &run->program->emit_on_gpu, &all));
    all.aggregates = run->frame.previous;
    run->tally = all;
    run->settled_edges = all.settled_edges;
    return BARGE_OK;
}

bool barge_engine_has_halted(const engine_run *run, const barge_tally *tally) {
    if (run->frame.wakes_all) return false;
    /* Settled vertices without edges would take a step in which nothing can happen; but a hook may turn the flow. */
    const bool knows_edges = !run->options.between_steps && (run->frame.in_starts || !flows_backward(run));
    return tally->active == 0 || (knows_edges && tally->active_edges == 0 && !tally->has_unsettled);
}

static bool takes_turns_by_priority(const engine_run *run) {
    const barge_step_kind kind = run->options.steps;
    return run->program->relax && !run->report.on_gpu && (kind == BARGE_STEPS_AUTO || kind == BARGE_STEPS_SPARSE);
}

/* Messages that were worked out from the old parameters no longer hold. */
static void follow_parameters(engine_run *run) {
    const size_t bytes = run->options.parameter_bytes;
    if (!run->parameters || memcmp(run->parameters, run->parameters_before, bytes) == 0) return;
    run->has_messages = false;
    run->tally.any_bits = ~run->tally.all_bits;
    if (run->report.on_gpu) barge_gpu_upload(run->context, (void *)run->frame.parameters, run->parameters, bytes);
}

/* A collective that failed inside the hook has left the message. A failure of the hook's own, if it recorded one, is
 * kept in any case. */
static void report_hook_failure(const engine_run *run, barge_status status) {
    char message[BARGE_MESSAGE_BYTES] = "";
    BARGE_APPEND(message, "%s", barge_context_message(run->context));
    barge_fail(run->context, status, "%s: the hook has failed%s%s", run->program->name, message[0] ? ": " : "",
               message);
}

static barge_status call_hook(engine_run *run, bool *stops) {
    const char *name = run->program->name;
    barge_step step = {.number = run->report.steps,
                       .vertices = run->frame.vertices,
                       .previous = run->tally.aggregates,
                       .next = barge_no_aggregates(),
                       .more_count = run->program->more_aggregates,
                       .more_previous = run->more_previous,
                       .more_next = run->more_previous};
    barge_between_steps between = {
        .step = &step, .active = run->tally.active, .parameters = run->parameters, .flow = run->chosen_flow};
    if (run->parameters) memcpy(run->parameters_before, run->parameters, run->options.parameter_bytes);
    const barge_status status = run->options.between_steps(&between, run->options.user);

    if (status != BARGE_OK) report_hook_failure(run, status);
    if ((unsigned)between.flow > BARGE_BOTH_WAYS)
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "%s: the hook has set no such `flow`", name);
    if (run->program->relax && (between.wakes_all || between.flow != run->chosen_flow))
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "%s: a prioritized program cannot be woken or turned", name);
    /* Ranks that chose differently would wait for each other, so the choice is part of the call's name. */
    char choice[64] = "";
    if (has_peers(run))
        BARGE_APPEND(choice, "a hook that set flow %d, wakes_all %d, stops %d", between.flow, between.wakes_all,
                     between.stops);
    BARGE_TRY(barge_agree(run->context, choice));
    BARGE_TRY(barge_engine_check_mistakes(run, step.mistakes));

    *stops = between.stops;
    run->frame.wakes_all = between.wakes_all;
    follow_parameters(run);
    return between.flow != run->chosen_flow ? barge_engine_set_flow(run, between.flow) : BARGE_OK;
}

static barge_status take_step(engine_run *run) {
    if (takes_turns_by_priority(run)) {
        if (run->form != FRONTIER_QUEUES) BARGE_TRY(barge_queues_open(run));
        run->report.sparse_steps++;
        return barge_queues_step(run);
    }
    switch (barge_engine_choose(run)) {
    case EXECUTE_PUSH:
        run->report.sparse_steps++;
        run->report.followed_edges += run->tally.active_edges;
        return barge_engine_push(run);
    case EXECUTE_PULL: run->report.pulled_steps++; return barge_engine_pull(run);
    default: return barge_engine_sweep(run);
    }
}

barge_status barge_engine_finish(engine_run *run) {
    const bool has_hook = run->options.between_steps != NULL;
    const uint64_t max_steps = run->options.max_steps;
    bool stops = false;
    if (has_hook && !run->resumed_flags) BARGE_TRY(call_hook(run, &stops));
    for (;;) {
        run->report.aggregates = run->tally.aggregates;
        run->report.halted = stops || barge_engine_has_halted(run, &run->tally);
        if (run->report.halted || (max_steps > 0 && run->report.steps >= max_steps)) break;

        run->frame.number = run->report.steps + 1;
        BARGE_TRY(take_step(run));
        run->report.steps = run->frame.number;
        run->frame.wakes_all = false;
        if (has_hook) BARGE_TRY(call_hook(run, &stops));
        if (!stops) BARGE_TRY(barge_checkpointer_step(&run->checkpointer, run->report.steps, false));
    }
    return barge_engine_fetch_states(run);
}

barge_status barge_program_run(barge_graph *graph, const barge_program *program, const barge_program_options *options,
                               void *states, barge_program_report *report) {
    if (!graph || !program) return BARGE_ERROR_ARGUMENT;
    __attribute__((cleanup(barge_engine_close))) engine_run run = {0};
    if (report) *report = run.report;
    BARGE_TRY(barge_engine_open(&run, graph, program, options, states));
    BARGE_TRY(barge_engine_resume(&run));
    BARGE_TRY(barge_engine_start(&run));
    const barge_status status = barge_engine_finish(&run);
    if (report) *report = run.report;
    return status;
}
