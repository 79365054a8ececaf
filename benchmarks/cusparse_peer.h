/* What the comparisons with cuSPARSE share: timing, and a graph's transition matrix on the GPU. */
#ifndef BARGE_CUSPARSE_PEER_H
#define BARGE_CUSPARSE_PEER_H

#include "runtime/runtime.h"
#include "sort/sort.h"

#include <barge/barge.h>
#include <barge/detail/launch.h>

#include <cusparse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 5, MOST_STEPS = 120, THREADS = 256, BLOCKS = 1024 };

static const float damping = 0.85F, nothing = 0;

#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "line %d: %s failed\n", __LINE__, #call), exit(1)))

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sets `seconds` to the median time of the statement, after a warm-up. */
#define TIME(seconds, statement)                                                                                       \
    do {                                                                                                               \
        double times[1 + REPEATS];                                                                                     \
        for (int repeat = 0; repeat <= REPEATS; repeat++) {                                                            \
            const double started = barge_seconds();                                                                    \
            statement;                                                                                                 \
            MUST(cudaDeviceSynchronize());                                                                             \
            times[repeat] = barge_seconds() - started;                                                                 \
        }                                                                                                              \
        qsort(times + 1, REPEATS, sizeof *times, compare_doubles);                                                     \
        seconds = times[1 + REPEATS / 2];                                                                              \
    } while (0)

/* In CSR form, with a row for each vertex's in-edges. Only `places` is in the host's memory. */
typedef struct peer_matrix {
    barge_context *context;
    uint32_t count, *places; /* per slot */
    int64_t edges;
    int *starts, *sources;
    float *fractions;
    uint8_t *dangles;
    cusparseSpMatDescr_t described;
} peer_matrix;

static void number_vertices(peer_matrix *with, const barge_graph *graph, bool by_degree) {
    barge_pair *order = (barge_pair *)barge_allocate(with->context, with->count, sizeof *order);
    for (uint32_t slot = 0; slot < with->count; slot++) {
        order[slot].key = by_degree ? ~(uint64_t)barge_graph_out_degrees(graph)[slot] : barge_graph_ids(graph)[slot];
        order[slot].value = slot;
    }
    barge_sort(with->context, order, with->count, with->count);
    with->places = (uint32_t *)barge_allocate(with->context, with->count, sizeof *with->places);
    for (uint32_t place = 0; place < with->count; place++) with->places[order[place].value] = place;
    barge_free(order);
}

static int compare_ints(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void upload_matrix(peer_matrix *with, barge_graph *graph) {
    barge_context *context = with->context;
    barge_adjacency in;
    MUST(barge_graph_in_adjacency(graph, &in));
    const size_t count = with->count, edges = in.starts[count];
    MUST(edges > INT32_MAX);
    int *starts = (int *)barge_allocate_zeroed(context, count + 1, sizeof(int)),
        *sources = (int *)barge_allocate(context, edges, sizeof(int));
    float *fractions = (float *)barge_allocate(context, edges, sizeof(float));
    uint32_t *degrees = (uint32_t *)barge_allocate(context, count, sizeof *degrees);
    uint8_t *dangles = (uint8_t *)barge_allocate(context, count, 1);
    MUST(barge_agree(context, __func__));
    for (size_t slot = 0; slot < count; slot++) {
        starts[with->places[slot] + 1] = (int)(in.starts[slot + 1] - in.starts[slot]);
        dangles[with->places[slot]] = (degrees[with->places[slot]] = barge_graph_out_degrees(graph)[slot]) == 0;
    }
    for (size_t place = 0; place < count; place++) starts[place + 1] += starts[place];
#pragma omp parallel for schedule(dynamic, 1024)
    for (size_t slot = 0; slot < count; slot++) {
        const size_t first = (size_t)starts[with->places[slot]], length = in.starts[slot + 1] - in.starts[slot];
        for (size_t i = 0; i < length; i++) sources[first + i] = (int)with->places[in.targets[in.starts[slot] + i]];
        qsort(sources + first, length, sizeof *sources, compare_ints);
        for (size_t i = first; i < first + length; i++) fractions[i] = 1.0F / (float)degrees[sources[i]];
    }
    with->starts = (int *)barge_gpu_copy_of(context, starts, count + 1, sizeof *starts);
    with->sources = (int *)barge_gpu_copy_of(context, sources, edges, sizeof *sources);
    with->fractions = (float *)barge_gpu_copy_of(context, fractions, edges, sizeof *fractions);
    with->dangles = (uint8_t *)barge_gpu_copy_of(context, dangles, count, 1);
    void *arrays[] = {starts, sources, fractions, degrees, dangles};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
}

static peer_matrix make_matrix(barge_graph *graph, bool by_degree) {
    peer_matrix made = {};
    made.context = barge_graph_context(graph);
    made.count = barge_graph_slots(graph);
    made.edges = (int64_t)barge_graph_own_arcs(graph);
    number_vertices(&made, graph, by_degree);
    upload_matrix(&made, graph);
    return made;
}

/* Afresh, since a description keeps what an algorithm has prepared. */
static void describe_matrix(peer_matrix *matrix) {
    if (matrix->described) MUST(cusparseDestroySpMat(matrix->described));
    MUST(cusparseCreateCsr(&matrix->described, matrix->count, matrix->count, matrix->edges, matrix->starts,
                           matrix->sources, matrix->fractions, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
}

static void release_matrix(const peer_matrix *matrix) {
    MUST(cusparseDestroySpMat(matrix->described));
    void *arrays[] = {matrix->starts, matrix->sources, matrix->fractions, matrix->dangles};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_gpu_free(matrix->context, arrays[i]);
    barge_free(matrix->places);
}

typedef struct comparison {
    const char *path;
    bool is_undirected;
    void (*compare)(barge_graph *graph);
} comparison;

static barge_status read_and_compare(barge_context *context, void *user) {
    const comparison *wanted = (const comparison *)user;
    barge_read_options options = {};
    options.arrangement.layouts = BARGE_OUT_ROWS;
    options.direction = wanted->is_undirected ? BARGE_UNDIRECTED : BARGE_AS_DECLARED;
    barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, &wanted->path, 1, &options, &graph, NULL));
    wanted->compare(graph);
    barge_graph_destroy(graph);
    return BARGE_OK;
}

/* The main function of a program that is given a graph's file, and runs `compare` on it with a GPU. */
static int run_comparison(int count, char **arguments, void (*compare)(barge_graph *graph)) {
    const bool is_undirected = count == 3 && strcmp(arguments[2], "--undirected") == 0;
    if (count != 2 && !is_undirected) {
        fprintf(stderr, "usage: %s FILE [--undirected]\n", arguments[0]);
        return 2;
    }
    barge_context_options options = {};
    options.device = BARGE_DEVICE_GPU;
    comparison wanted = {arguments[1], is_undirected, compare};
    return barge_run(&options, read_and_compare, &wanted, barge_print_error) != BARGE_OK;
}

#endif
