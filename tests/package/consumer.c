/* A program with MPI traffic of its own, which ranks a graph on half of its ranks. It is built as C and as C++. */
#include <barge/barge.h>

#include <stdio.h>

static double score_of_vertex_3(MPI_Comm half) {
    const barge_edge edges[] = {{1, 2}, {2, 3}};
    const uint64_t id = 3;
    double scores[3], score = -1;
    barge_context *context = NULL;
    barge_graph *graph = NULL;
    if (barge_context_create(half, NULL, &context, NULL) == BARGE_OK &&
        barge_graph_create(context, edges, NULL, barge_rank(context) == 0 ? 2 : 0, NULL, &graph) == BARGE_OK &&
        barge_pagerank(graph, NULL, scores, NULL) == BARGE_OK)
        barge_graph_lookup(graph, scores, sizeof *scores, &id, 1, &score);
    barge_graph_destroy(graph);
    barge_context_destroy(context);
    return score;
}

int main(void) {
    int granted = 0, rank = 0, token = 0;
    MPI_Comm half;
    MPI_Request request;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    /* This receive would catch any message that Barge sent on the caller's communicator. */
    MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &request);
    const double score = score_of_vertex_3(half);
    const int sent = 42;
    MPI_Send(&sent, 1, MPI_INT, rank / 2, 0, half);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%.6f %d\n", score, token);
    MPI_Finalize();
    return 0;
}
