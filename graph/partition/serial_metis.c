/* Gathers a graph on rank 0 and gives it to METIS, which checks nothing and takes liberties with the process. */
#include "serial_metis.h"
#include "comm/comm.h"

#include "layout/layout.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <metis.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum { DEGREES, VERTEX_WEIGHTS, TARGETS, EDGE_WEIGHTS, ARRAYS };

/* With fewer, METIS leaves parts empty, or complains on standard output. */
enum { FEWEST_VERTICES_PER_PART = 8 };

bool barge_has_metis(void) { return true; }

/* It reseeds rand(), and puts signal handlers back without their flags. It takes SIGTERM for an error of its own. */
static int call_guarded(idx_t vertices, idx_t *const *arrays, idx_t *starts, idx_t parts, idx_t *owners) {
    idx_t options[METIS_NOPTIONS], constraints = 1, cut = 0;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_UFACTOR] = 15;
    struct sigaction on_terminate, on_abort;
    sigaction(SIGTERM, NULL, &on_terminate);
    sigaction(SIGABRT, NULL, &on_abort);
    sigset_t blocked;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    int32_t random_state[32];
    char *callers_state = initstate(1, (char *)random_state, sizeof random_state);
    const int result = METIS_PartGraphKway(&vertices, &constraints, starts, arrays[TARGETS], arrays[VERTEX_WEIGHTS],
                                           NULL, arrays[EDGE_WEIGHTS], &parts, NULL, NULL, options, &cut, owners);
    setstate(callers_state);
    sigaction(SIGTERM, &on_terminate, NULL);
    sigaction(SIGABRT, &on_abort, NULL);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    if (result == METIS_ERROR) raise(SIGTERM);
    return result;
}

static void split_evenly(idx_t vertices, const idx_t *weights, uint32_t parts, idx_t *owners) {
    uint64_t total = 0, before = 0;
    for (idx_t i = 0; i < vertices; i++) total += (uint64_t)weights[i];
    for (idx_t i = 0; i < vertices; before += (uint64_t)weights[i++])
        owners[i] = (idx_t)((before + (uint64_t)weights[i] / 2) * parts / barge_max(total, 1));
}

static idx_t *partition_gathered(barge_context *context, idx_t vertices, idx_t *const *arrays, uint32_t parts) {
    idx_t *owners = barge_allocate(context, (size_t)vertices, sizeof *owners);
    idx_t *starts = barge_allocate_zeroed(context, (size_t)vertices + 1, sizeof *starts);
    for (idx_t i = 0; starts && i < vertices; i++) starts[i + 1] = starts[i] + arrays[DEGREES][i];
    if (owners && starts &&
        (starts[vertices] == 0 || (uint64_t)vertices < (uint64_t)FEWEST_VERTICES_PER_PART * parts)) {
        split_evenly(vertices, arrays[VERTEX_WEIGHTS], parts, owners);
    } else if (owners && starts) {
        const int result = call_guarded(vertices, arrays, starts, (idx_t)parts, owners);
        if (result == METIS_ERROR_MEMORY) barge_fail(context, BARGE_ERROR_MEMORY, "out of memory on rank 0, in METIS");
        if (result != METIS_OK) barge_fail(context, BARGE_ERROR_LIMIT, "METIS failed or was interrupted");
    }
    barge_free(starts);
    return owners;
}

/* Vertices are numbered rank after rank. Weights are scaled down until their sums fit 32 bits. */
static barge_status fill_arrays(barge_graph *graph, const uint64_t *vertex_weights, idx_t **own) {
    barge_context *context = graph->context;
    double totals[2] = {0};
    for (uint32_t slot = 0; slot < graph->slots; slot++) totals[0] += (double)vertex_weights[slot];
    for (uint64_t edge = 0; edge < graph->arcs; edge++) totals[1] += graph->out.weights[edge];
    for (size_t i = 0; i < ARRAYS; i++)
        own[i] = barge_allocate(context, i < TARGETS ? graph->slots : graph->arcs, sizeof(idx_t));
    idx_t *numbers = barge_allocate(context, target_count(graph), sizeof *numbers);
    uint64_t first = 0;
    barge_status status = barge_reduce(context, totals, 2, BARGE_DOUBLE, BARGE_SUM);
    if (status == BARGE_OK) status = barge_prefix_sum(context, graph->slots, &first, NULL);
    const uint64_t vertex_unit = (uint64_t)totals[0] / MOST_METIS_ARCS + 1,
                   edge_unit = (uint64_t)totals[1] / MOST_METIS_ARCS + 1;
    for (uint32_t slot = 0; status == BARGE_OK && slot < graph->slots; slot++) {
        numbers[slot] = (idx_t)(first + slot);
        own[DEGREES][slot] = (idx_t)graph->out_degrees[slot];
        own[VERTEX_WEIGHTS][slot] = (idx_t)barge_divide_up(vertex_weights[slot], vertex_unit);
    }
    if (status == BARGE_OK) status = barge_csr_fetch(graph, &graph->out, numbers, sizeof *numbers);
    for (uint64_t edge = 0; status == BARGE_OK && edge < graph->arcs; edge++) {
        own[TARGETS][edge] = numbers[graph->out.targets[edge]];
        own[EDGE_WEIGHTS][edge] = (idx_t)barge_divide_up((uint64_t)graph->out.weights[edge], edge_unit);
    }
    barge_free(numbers);
    return status;
}

barge_status barge_metis_run(barge_graph *graph, const uint64_t *vertex_weights, barge_assignment *assignment) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    uint64_t *counts = barge_allocate_zeroed(context, ranks, sizeof *counts);
    idx_t *own[ARRAYS] = {0}, *all[ARRAYS] = {0};
    barge_status status = fill_arrays(graph, vertex_weights, own);
    for (size_t i = 0; i < ARRAYS; i++) {
        void *gathered = NULL;
        if (status == BARGE_OK)
            status = barge_gather(context, 0, own[i], (i < TARGETS ? graph->slots : graph->arcs) * sizeof(idx_t),
                                  &gathered, i == DEGREES ? counts : NULL);
        all[i] = gathered;
        barge_free(own[i]);
    }
    idx_t *owners = status == BARGE_OK && barge_rank(context) == 0
                        ? partition_gathered(context, (idx_t)graph->summary.vertices, all, assignment->parts)
                        : NULL;
    void *received = NULL;
    if (status == BARGE_OK) status = barge_alltoallv(context, owners, counts, 1, &received, NULL);
    for (uint32_t slot = 0; status == BARGE_OK && slot < graph->slots; slot++)
        assignment->owners[slot] = (uint32_t)((const idx_t *)received)[slot];
    for (size_t i = 0; i < ARRAYS; i++) barge_free(all[i]);
    barge_free(owners);
    barge_free(received);
    barge_free(counts);
    return status;
}
