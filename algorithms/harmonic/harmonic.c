/* Chooses the method of harmonic centrality, checks that its memory is there, and leads it from pass to pass. */
#include "harmonic.h"

#include "passes.h"

#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/gpu.h>

#include <math.h>

enum { USUAL_REGISTERS = 256, MOST_REGISTERS = 1 << 16 };

/* A search from every vertex looks at every edge and vertex. Up to this much work, all take seconds on a core or two.
 * A vertex weighs more than an edge, since searches share little on sparse graphs such as roads. */
static const double most_exact_work = 2e11;
static const double edges_per_vertex_of_work = 32;

/* Beside the registers, a run makes tiles of the edges and lists of its frontier, and arrays take whole huge pages. */
static const uint64_t other_bytes_per_edge = 8;
static const uint64_t other_bytes_per_slot = 16;
static const uint64_t rounding_share = 16;

static barge_status next_pass(barge_between_steps *between, void *context) {
    pass_counter *counter = between->parameters;
    if (between->active > 0 || counter->pass + 1 >= counter->passes) return BARGE_OK;
    counter->pass++;
    counter->first_step = between->step->number + 1;
    between->wakes_all = true;
    barge_progress(context, "solving", (double)counter->pass / (double)counter->passes);
    return BARGE_OK;
}

barge_program_options barge_harmonic_passes(barge_graph *graph, const pass_counter *counter,
                                            barge_checkpoint *checkpoint) {
    return (barge_program_options){.parameters = counter,
                                   .parameter_bytes = sizeof *counter,
                                   .checkpoint = checkpoint,
                                   .between_steps = next_pass,
                                   .user = barge_graph_context(graph)};
}

static void check_options(barge_context *context, barge_harmonic_options options) {
    const uint32_t registers = options.registers;
    if ((unsigned)options.method > BARGE_HARMONIC_ESTIMATE)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_harmonic: `method` has no such value");
    if (registers == 0) return;
    if (options.method == BARGE_HARMONIC_EXACT)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the exact method has no registers");
    if (registers < NARROW_COUNTER || registers > MOST_REGISTERS || (registers & (registers - 1)) != 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the registers must be a power of two from %d to %d, not %u",
                   NARROW_COUNTER, MOST_REGISTERS, registers);
}

static bool is_small(barge_graph_summary graph) {
    const double vertices = (double)graph.vertices;
    return vertices * ((double)graph.arcs + edges_per_vertex_of_work * vertices) <= most_exact_work;
}

/* A vertex has its counter with two sums, and the engine's messages of this step and the next; a checkpoint takes one
 * more. Messages are combined in an inbox, which ghosts have too, and on several ranks also in a sweep's buffer. */
static uint64_t counter_bytes(barge_graph *graph, const barge_adjacency *out, uint64_t width, bool saves) {
    const uint64_t per_slot = (saves ? 4 : 3) * width + 2 * sizeof(double);
    const uint64_t per_target = barge_ranks(barge_graph_context(graph)) > 1 ? 2 * width : width;
    return barge_graph_slots(graph) * per_slot + out->target_count * per_target;
}

/* The engine makes its arrays as the steps need them, so a lack of memory would show only after some of the work. */
static barge_status require_memory(barge_graph *graph, const barge_adjacency *out, uint64_t bytes, uint32_t width) {
    barge_context *context = barge_graph_context(graph);
    const uint64_t slots = barge_graph_slots(graph);
    const uint64_t other_bytes = other_bytes_per_edge * out->starts[slots] + other_bytes_per_slot * slots;
    const uint64_t total = bytes + other_bytes + bytes / rounding_share;
    const uint64_t share = barge_memory_available() / (uint64_t)barge_context_placement(context).ranks_on_host;
    /* A trial meets the process's own limits, and touches only one page. Its failure's message is replaced. */
    BARGE_SCOPED void *trial = total <= share ? barge_allocate(context, total, 1) : NULL;
    const barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK && status != BARGE_ERROR_MEMORY) return status;
    if (!trial)
        barge_fail(context, BARGE_ERROR_MEMORY,
                   "out of memory on rank %d, where HyperBall's registers need %.1f MiB, and the run %.1f in all; %s",
                   barge_rank(context), (double)bytes / (1 << 20), (double)total / (1 << 20),
                   width == WIDE_COUNTER ? "32 registers need less, or use more hosts"
                                         : "give it more memory, or use more hosts");
    return barge_agree(context, __func__);
}

barge_status barge_harmonic_plan(barge_graph *graph, const barge_harmonic_options *options,
                                 barge_harmonic_report *plan) {
    barge_context *context = barge_graph_context(graph);
    const barge_harmonic_options given = options ? *options : (barge_harmonic_options){0};
    *plan = (barge_harmonic_report){0};
    check_options(context, given);
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    const bool is_free = given.method == BARGE_HARMONIC_AUTO && given.registers == 0;
    if (given.method == BARGE_HARMONIC_EXACT || (is_free && is_small(barge_graph_summarize(graph)))) return BARGE_OK;

    plan->registers = given.registers > 0 ? given.registers : USUAL_REGISTERS;
    const uint32_t width = counter_width(plan->registers);
    /* HyperLogLog's constants for counters of these sizes. A mean of independent counters keeps them. */
    plan->standard_error = (width == WIDE_COUNTER ? 1.054 : 1.106) / sqrt(plan->registers);
    const uint64_t bytes = counter_bytes(graph, &out, width, given.checkpoint != NULL);
    plan->register_bytes = bytes;
    BARGE_TRY(barge_reduce(context, &plan->register_bytes, 1, BARGE_UINT64, BARGE_MAX));
    /* On a GPU the engine makes all its arrays before the first step, and says how much they need if they do not fit.
     */
    return barge_has_gpu(context) ? BARGE_OK : require_memory(graph, &out, bytes, width);
}

barge_status barge_harmonic(barge_graph *graph, const barge_harmonic_options *options, double *scores,
                            barge_harmonic_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    if (!scores && barge_graph_slots(graph) > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `scores` is null", __func__);
    barge_harmonic_report unwanted;
    if (!report) report = &unwanted;
    BARGE_TRY(barge_harmonic_plan(graph, options, report));

    barge_progress(context, "solving", 0);
    barge_checkpoint *checkpoint = options ? options->checkpoint : NULL;
    barge_program_report run = {0};
    const barge_status status = report->registers > 0
                                    ? barge_hyperball(graph, report->registers, checkpoint, scores, &run)
                                    : barge_harmonic_exact(graph, checkpoint, scores, &run);
    report->steps = run.steps;
    return status;
}
