/* What a vertex program's checkpoint holds, as docs/formats.md describes it: for each vertex its state and whether it
 * is active, and in the head the aggregates and whatever a hook can change. */
#include "run.h"

/* Messages follow from the states, so their column is written as zeros and not used. */
enum { STATES_COLUMN, MESSAGES_COLUMN, FLAGS_COLUMN };

/* After the totals come the aggregates beyond the first few; and with a hook, this and the parameters. */
typedef struct hook_choices {
    uint32_t flow, wakes_all;
} hook_choices;

typedef struct head_parts {
    barge_totals *totals;
    double *more_aggregates;
    size_t more_bytes;
    hook_choices *choices; /* null without a hook */
    void *parameters;
} head_parts;

static size_t more_bytes(const engine_run *run) {
    return (size_t)BARGE_AGGREGATE_KINDS * run->program->more_aggregates * sizeof(double);
}

static size_t head_bytes(const engine_run *run) {
    const size_t of_hook = run->options.between_steps ? sizeof(hook_choices) + run->options.parameter_bytes : 0;
    return sizeof(barge_totals) + more_bytes(run) + of_hook;
}

static head_parts parts_of_head(const engine_run *run) {
    head_parts parts = {.totals = run->checkpointer.snapshot.head, .more_bytes = more_bytes(run)};
    parts.more_aggregates = (double *)(parts.totals + 1);
    if (!run->options.between_steps) return parts;
    parts.choices = (hook_choices *)((char *)parts.more_aggregates + parts.more_bytes);
    parts.parameters = parts.choices + 1;
    return parts;
}

static barge_status refresh_snapshot(void *user) {
    engine_run *run = user;
    const head_parts head = parts_of_head(run);
    barge_tally_to_totals(&run->tally, head.totals);
    memcpy(head.more_aggregates, run->more_previous, head.more_bytes);
    if (head.choices) *head.choices = (hook_choices){.flow = run->chosen_flow, .wakes_all = run->frame.wakes_all};
    if (head.choices && run->parameters) memcpy(head.parameters, run->parameters, run->options.parameter_bytes);
    barge_frontier_copy_flags(run, run->checkpointer.snapshot.columns[FLAGS_COLUMN]);
    return barge_engine_fetch_states(run);
}

barge_status barge_engine_resume(engine_run *run) {
    const barge_program_options *options = &run->options;
    if (!options->checkpoint) return BARGE_OK;
    const size_t slots = run->graph->slots;
    const uint64_t question = barge_question(run->program->name, options->parameters, options->parameter_bytes);
    const barge_snapshot snapshot = {
        .graph = run->graph,
        .question = question + options->max_steps + barge_mix(options->flow),
        .head = barge_engine_allocate_on_host(run, head_bytes(run), 1, true),
        .head_bytes = head_bytes(run),
        .columns = {[STATES_COLUMN] = run->states,
                    [MESSAGES_COLUMN] = barge_engine_allocate_on_host(run, slots, run->message_size, true),
                    [FLAGS_COLUMN] = barge_engine_allocate_on_host(run, slots, 1, true)},
        .value_bytes = {
            [STATES_COLUMN] = run->program->state_size, [MESSAGES_COLUMN] = run->message_size, [FLAGS_COLUMN] = 1}};
    run->checkpointer = (barge_checkpointer){
        .checkpoint = options->checkpoint, .snapshot = snapshot, .refresh = refresh_snapshot, .user = run};
    BARGE_TRY(barge_agree(run->context, run->program->name));
    BARGE_TRY(barge_checkpointer_resume(&run->checkpointer));
    run->report.steps = run->checkpointer.snapshot.steps;
    if (run->report.steps == 0) return BARGE_OK;

    const head_parts head = parts_of_head(run);
    run->resumed_flags = snapshot.columns[FLAGS_COLUMN];
    run->frame.previous = barge_aggregates_of(head.totals);
    memcpy(run->more_previous, head.more_aggregates, head.more_bytes);
    if (!head.choices) return BARGE_OK;
    run->chosen_flow = (barge_flow)head.choices->flow;
    run->frame.wakes_all = head.choices->wakes_all;
    if (run->parameters) memcpy(run->parameters, head.parameters, options->parameter_bytes);
    return BARGE_OK;
}
