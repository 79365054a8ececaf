/* pagerank_program FILE OUTPUT: 20 steps of PageRank, written as a user's vertex program. */
#include "runtime/runtime.h"

#include <barge/barge.h>

#include <stdio.h>

enum { DANGLING };

typedef double rank_state, rank_message;
BARGE_FN rank_message rank_identity(void) { return 0; }
BARGE_FN rank_message rank_combine(rank_message a, rank_message b) { return a + b; }
BARGE_FN rank_message rank_emit(const rank_state *score, barge_vertex v) {
    return *score / (v.out_degree ? v.out_degree : 1);
}

BARGE_FN bool rank_start(rank_state *score, barge_vertex v, barge_step *step) {
    *score = 1 / (double)step->vertices;
    barge_step_sum(step, DANGLING, *score * (v.out_degree == 0));
    return true;
}

BARGE_FN bool rank_update(rank_state *score, rank_message sum, barge_vertex v, barge_step *step) {
    *score = (0.15 + 0.85 * step->previous.sum[DANGLING]) / (double)step->vertices + 0.85 * sum;
    barge_step_sum(step, DANGLING, *score * (v.out_degree == 0));
    return true;
}

#define BARGE_PROGRAM rank
#include <barge/program.inc>

static barge_status rank_file(barge_context *context, void *user) {
    const char **arguments = user;
    barge_graph *graph = NULL;
    barge_output *output = NULL;
    barge_status status = barge_graph_read(context, &arguments[1], 1, NULL, &graph, NULL);
    if (status != BARGE_OK) return status;
    const double started = barge_seconds();
    double *scores = barge_allocate(context, barge_graph_slots(graph), sizeof *scores);
    status = rank_run(graph, &(barge_program_options){.max_steps = 20}, scores, NULL);
    if (barge_rank(context) == 0) printf("solve %.6f\n", barge_seconds() - started);
    if (status == BARGE_OK) status = barge_output_open(context, arguments[2], &arguments[1], 1, &output);
    if (status == BARGE_OK) status = barge_scores_write(output, graph, scores, NULL, NULL);
    if (status == BARGE_OK) status = barge_output_commit(output);
    barge_output_destroy(output);
    barge_free(scores);
    barge_graph_destroy(graph);
    return status;
}

int main(int count, char **arguments) {
    if (count == 3) return barge_run(NULL, rank_file, arguments, barge_print_error) != BARGE_OK;
    fputs("usage: pagerank_program FILE OUTPUT\n", stderr);
    return 2;
}
