/* beside_cusparse FILE: times Barge's layout, sweep and solve on one GPU, beside power iteration with cuSPARSE.
 *
 * cuSPARSE works in single precision, by the fastest of its algorithms. It gets the fewest steps that come within 1e-6
 * of Barge's scores, and checks no residual; building its matrix is not timed. Both solves end in the host's memory. */
#include "cusparse_peer.h"

#include <barge/detail/gpu_sweep.h>
#include <barge/detail/numbers.h>

enum { SWEEPS = 20 };

typedef float plain_message;
BARGE_FN float plain_identity(void) { return 0; }
BARGE_FN float plain_combine(float a, float b) { return a + b; }
#define BARGE_COMBINER plain
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

BARGE_FN void add_up_span(barge_span span, void *user BARGE_UNUSED) {
    span.totals->sum[0] = *(const float *)span.combined;
}
BARGE_PASS_KERNEL(add_up, add_up_span)

static void time_barge(barge_graph *graph, double *scores) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    MUST(!barge_gpu_wait(context));
    const double started = barge_seconds();
    MUST(barge_graph_prepare(graph, BARGE_GPU_BINS));
    printf("layout %.6f\n", barge_seconds() - started);

    double seconds = 0;
    barge_pagerank_options options = {};
    options.tolerance = 1e-6;
    TIME(seconds, MUST(barge_pagerank(graph, &options, scores, NULL)));
    printf("solve %.6f\npeak %llu\n", seconds, (unsigned long long)barge_gpu_describe(context).peak_bytes);

    float *shares = (float *)barge_allocate(context, slots, sizeof *shares);
    for (uint32_t slot = 0; slot < slots; slot++) shares[slot] = (float)scores[slot];
    void *values = barge_gpu_copy_of(context, shares, slots, sizeof *shares);
    barge_sweeper *sweeper = NULL;
    const barge_pass pass = {NULL, add_up, 0};
    MUST(barge_sweeper_create_on_gpu(graph, &plain_combiner, &sweeper));
    TIME(seconds, for (int i = 0; i < SWEEPS; i++) MUST(barge_sweep_with(sweeper, values, &pass, NULL, NULL)));
    printf("sweep %.9f\n", seconds / SWEEPS);
    barge_sweeper_destroy(sweeper);
    barge_gpu_free(context, values);
    barge_free(shares);
    MUST(barge_pagerank(graph, NULL, scores, NULL));
}

typedef struct peer : peer_matrix {
    float *x, *y, *fetched;
    double *dangling; /* before each step */
    cusparseHandle_t handle;
    cusparseDnVecDescr_t of_x, of_y;
    cusparseSpMVAlg_t algorithm;
    void *scratch;
} peer;

static void use_algorithm(peer *with, cusparseSpMVAlg_t algorithm) {
    size_t bytes = 0;
    describe_matrix(with);
#define PRODUCT                                                                                                        \
    with->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &damping, with->described, with->of_x, &nothing, with->of_y,       \
        CUDA_R_32F, with->algorithm
    with->algorithm = algorithm;
    MUST(cusparseSpMV_bufferSize(PRODUCT, &bytes));
    barge_gpu_free(with->context, with->scratch);
    with->scratch = barge_gpu_allocate(with->context, bytes, 1);
#if CUDART_VERSION >= 12040
    MUST(cusparseSpMV_preprocess(PRODUCT, with->scratch));
#endif
}

/* Step 0 sets equal scores. */
static __global__ void finish_step(peer with, int step) {
    const float base = (float)((step == 0 ? 1 : 0.15 + 0.85 * with.dangling[step]) / with.count);
    double dangling = 0;
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < with.count; i += BLOCKS * THREADS) {
        const float score = with.x[i] = base + (step == 0 ? 0 : with.y[i]);
        dangling += with.dangles[i] ? score : 0;
    }
    for (int distance = 16; distance > 0; distance /= 2) dangling += __shfl_down_sync(~0U, dangling, distance);
    if (threadIdx.x % 32 == 0) atomicAdd(&with.dangling[step + 1], dangling);
}

static void take_steps(const peer *with, int first, int last) {
    if (first == 0) MUST(cudaMemset(with->dangling, 0, (MOST_STEPS + 2) * sizeof(double)));
    for (int step = first; step <= last; step++) {
        if (step > 0) MUST(cusparseSpMV(PRODUCT, with->scratch));
        finish_step<<<BLOCKS, THREADS>>>(*with, step);
    }
    MUST(cudaMemcpy(with->fetched, with->x, with->count * sizeof(float), cudaMemcpyDeviceToHost));
}

/* If single precision cannot come so close, those that come nearly as close as it can. */
static int count_steps(const peer *with, const double *scores) {
    double least = INFINITY;
    int steps = 0;
    for (int step = 0; step <= MOST_STEPS && least > 1e-6; step++) {
        take_steps(with, step, step);
        double error = 0;
        for (uint32_t slot = 0; slot < with->count; slot++)
            error += fabs(with->fetched[with->places[slot]] - scores[slot]);
        if (error < 0.95 * least || error <= 1e-6) least = error, steps = step;
    }
    MUST(!(least < 1e-4));
    return steps;
}

static void time_peer(barge_graph *graph, const double *scores, bool by_degree) {
    barge_context *context = barge_graph_context(graph);
    peer state = {make_matrix(graph, by_degree)}, *with = &state;
    with->x = (float *)barge_gpu_allocate(context, with->count, sizeof(float));
    with->y = (float *)barge_gpu_allocate(context, with->count, sizeof(float));
    with->dangling = (double *)barge_gpu_allocate(context, MOST_STEPS + 2, sizeof(double));
    with->fetched = (float *)barge_allocate(context, with->count, sizeof(float));
    MUST(barge_agree(context, __func__));
    MUST(cusparseCreate(&with->handle) || cusparseCreateDnVec(&with->of_x, with->count, with->x, CUDA_R_32F) ||
         cusparseCreateDnVec(&with->of_y, with->count, with->y, CUDA_R_32F));
    take_steps(with, 0, 0);

    const cusparseSpMVAlg_t algorithms[] = {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2};
    double seconds[2], solve = 0;
    for (int i = 0; i < 2; i++) {
        use_algorithm(with, algorithms[i]);
        TIME(seconds[i], for (int sweep = 0; sweep < SWEEPS; sweep++) MUST(cusparseSpMV(PRODUCT, with->scratch)));
    }
    use_algorithm(with, algorithms[seconds[1] < seconds[0]]);
    const int steps = count_steps(with, scores);
    TIME(solve, take_steps(with, 0, steps));
    printf("%s: product %.9f steps %d iteration %.6f\n", by_degree ? "by degree" : "as given",
           fmin(seconds[0], seconds[1]) / SWEEPS, steps, solve);
    void *arrays[] = {with->x, with->y, with->dangling, with->scratch};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_gpu_free(context, arrays[i]);
    release_matrix(with);
    barge_free(with->fetched);
}

static void compare(barge_graph *graph) {
    double *scores = (double *)barge_allocate(barge_graph_context(graph), barge_graph_slots(graph), sizeof *scores);
    time_barge(graph, scores);
    time_peer(graph, scores, false);
    time_peer(graph, scores, true);
    barge_free(scores);
}

int main(int count, char **arguments) { return run_comparison(count, arguments, compare); }
