/* Runs a search as whichever of its two vertex programs suits its starting labels. */
#include <barge/detail/search_run.h>

#include "run.h"

/* Only the labels are saved. It is not known whose edges had been followed, so all that are reached send again. */
static barge_status resume_labels(engine_run *run, const barge_search_options *options) {
    const uint64_t question = barge_question(run->program->name, options->parameters, options->parameter_bytes);
    const barge_snapshot snapshot = {.graph = run->graph,
                                     .question = barge_mix(question + options->max_steps) + options->ignores_direction,
                                     .columns = {run->states},
                                     .value_bytes = {run->program->state_size}};
    run->checkpointer = (barge_checkpointer){
        .checkpoint = options->checkpoint, .snapshot = snapshot, .refresh = barge_engine_fetch_states, .user = run};
    BARGE_TRY(barge_checkpointer_resume(&run->checkpointer));
    run->report.steps = run->checkpointer.snapshot.steps;
    return BARGE_OK;
}

static barge_status start_search(engine_run *run, const barge_program *by_level) {
    const barge_program *by_priority = run->program;
    if (run->report.on_gpu) return barge_engine_start(run);
    BARGE_TRY(barge_engine_require_csr(run, by_level != NULL));
    if (by_level && run->report.steps == 0) {
        run->program = by_level;
        BARGE_TRY(barge_engine_start(run));
        if (barge_engine_has_common_message(run)) return BARGE_OK;
        run->program = by_priority;
    }
    return barge_engine_start(run);
}

barge_status barge_search_run(barge_graph *graph, const char *name, const barge_program *by_level,
                              const barge_program *by_priority, const barge_search_options *options, void *labels,
                              barge_search_report *report) {
    if (!graph || !by_priority) return BARGE_ERROR_ARGUMENT;
    const barge_search_options given = options ? *options : (barge_search_options){0};
    const barge_program_options as_program = {.parameters = given.parameters,
                                              .parameter_bytes = given.parameter_bytes,
                                              .max_steps = given.max_steps,
                                              .checkpoint = given.checkpoint,
                                              .flow = given.ignores_direction ? BARGE_BOTH_WAYS : BARGE_FORWARD};
    barge_program named = *by_priority;
    named.name = name;

    __attribute__((cleanup(barge_engine_close))) engine_run run = {0};
    if (report) *report = run.report;
    BARGE_TRY(barge_engine_open(&run, graph, &named, &as_program, labels));
    BARGE_TRY(resume_labels(&run, &given));
    BARGE_TRY(start_search(&run, by_level));
    const barge_status status = barge_engine_finish(&run);
    if (report) *report = run.report;
    return status;
}
