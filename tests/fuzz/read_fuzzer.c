/* Reads any bytes as FORMAT, with options from the first one; BARGE_FORMAT_AUTO stands for the tables of vertices. The
 * plain parser and the vector kernels must agree, and nothing but a refusal may go wrong. */
#include <barge/barge.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A declared size must not use up the fuzzer's memory or time. */
static bool is_modest(size_t bytes, void *user BARGE_UNUSED) { return bytes < 500000; }

static uint64_t read_with(barge_simd simd, const char *path, unsigned choices) {
    static barge_context *contexts[2];
    barge_context **context = &contexts[simd == BARGE_SIMD_PLAIN];
    const barge_context_options limits = {.threads = 1, .simd = simd, .may_allocate = is_modest};
    if (!*context && barge_context_create(MPI_COMM_NULL, &limits, context, NULL) != BARGE_OK) abort();
    const barge_format format = FORMAT;
    const bool of_vertices = format == BARGE_FORMAT_AUTO, of_edges = format == BARGE_FORMAT_EDGES;
    const barge_header headers[] = {BARGE_HEADER_AUTO, BARGE_NO_HEADER, BARGE_HEADER_AUTO, BARGE_HEADER};
    const char *where = "3=x", *edges = of_vertices ? "/dev/null" : path;
    const barge_read_options options = {.format = of_edges && choices & 1 ? BARGE_FORMAT_AUTO : format,
                                        .source = of_edges && choices & 128 ? "1" : NULL,
                                        .target = of_edges && choices & 128 ? "3" : NULL,
                                        .weight = of_edges && choices & 2 ? "3" : NULL,
                                        .header = headers[choices >> 2 & 3],
                                        .where = &where,
                                        .where_count = of_edges && choices % 32 / 4 == 6,
                                        .vertices = of_vertices ? path : NULL,
                                        .label = of_vertices && choices & 1 ? "2" : NULL,
                                        .repeats = choices & 32 ? BARGE_KEEP_LARGEST : BARGE_KEEP_ALL,
                                        .drop_loops = choices & 64,
                                        .partial = choices & 16};
    barge_graph *graph = NULL;
    barge_status status = barge_graph_read(*context, &edges, 1, &options, &graph, NULL);
    uint64_t fingerprint = status;
    for (uint32_t slot = 0; graph && slot < barge_graph_slots(graph); slot++)
        fingerprint =
            fingerprint * 31 + barge_graph_ids(graph)[slot] + 7 * (uint64_t)barge_graph_out_degrees(graph)[slot];
    if (graph && of_vertices) {
        double *values = calloc(barge_graph_slots(graph), sizeof *values);
        status =
            barge_values_read(graph, path, choices & 2 ? BARGE_EARLIER_SCORES : BARGE_VERTEX_WEIGHTS, values, NULL);
        free(values);
    }
    barge_graph_destroy(graph);
    if (status != BARGE_OK && status != BARGE_ERROR_INPUT && status != BARGE_ERROR_MEMORY) abort();
    return fingerprint;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0) return 0;
    const int file = memfd_create("input", 0);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, bytes + 1, size - 1) < 0 ||
        read_with(BARGE_SIMD_PLAIN, path, bytes[0]) != read_with(BARGE_SIMD_BEST, path, bytes[0]))
        abort();
    close(file);
    return 0;
}
