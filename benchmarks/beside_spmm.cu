/* beside_spmm FILE: times many personalized queries on one GPU, beside power iteration with cuSPARSE's SpMM.
 *
 * Each query has one random seed. Barge proves an error of 1e-6 for each, and brings its highest rows to the host; its
 * time includes allocating. cuSPARSE works in single precision, at the fastest of several widths and algorithms. It
 * gets the fewest steps that bring a batch within 1e-6 of its own limit, checks no residual, and leaves its scores on
 * the GPU unsorted. Neither tool's layout of the edges is timed. */
#include "cusparse_peer.h"

#include <math.h>
#include <random>

enum { QUERIES = 256, TOP = 20, LEAST_WIDTH = 32, MOST_WIDTH = 128 };

static const double tolerance = 1e-6;

static barge_address seeds[QUERIES];
static barge_ranked rows[QUERIES * TOP];
static barge_query_report reports[QUERIES];

static void time_barge(barge_graph *graph) {
    uint64_t starts[QUERIES + 1];
    for (size_t query = 0; query <= QUERIES; query++) starts[query] = query;
    const barge_queries queries = {QUERIES, starts, seeds, NULL, 0};
    barge_queries_options options = {};
    options.top = TOP;
    options.tolerance = tolerance;
    double seconds = 0;
    TIME(seconds, MUST(barge_pagerank_many(graph, &queries, &options, rows, reports)));
    int swept = 0;
    double steps = 0;
    for (size_t query = 0; query < QUERIES; query++) {
        if (reports[query].stayed_local) continue;
        swept++;
        steps += (double)reports[query].iterations;
    }
    printf("barge: swept %d of %d steps %.1f query %.9f\n", swept, (int)QUERIES, swept ? steps / swept : 0,
           seconds / QUERIES);
}

/* The vectors are the columns of dense matrices in row-major order. */
typedef struct peer : peer_matrix {
    int width;
    cusparseSpMMAlg_t algorithm;
    float *scores[2], *limit; /* steps alternate between the first two */
    uint32_t *seeds;
    double *sums; /* per column */
    cusparseHandle_t handle;
    cusparseDnMatDescr_t of_scores[2];
    void *scratch;
} peer;

#define PRODUCT(from)                                                                                                  \
    with->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &damping, with->described,       \
        with->of_scores[from], &nothing, with->of_scores[1 - (from)], CUDA_R_32F, with->algorithm

/* False if cuSPARSE does not offer that. */
static bool use(peer *with, int width, cusparseSpMMAlg_t algorithm) {
    with->width = width;
    with->algorithm = algorithm;
    describe_matrix(with);
    for (int i = 0; i < 2; i++) {
        if (with->of_scores[i]) MUST(cusparseDestroyDnMat(with->of_scores[i]));
        MUST(cusparseCreateDnMat(&with->of_scores[i], with->count, width, width, with->scores[i], CUDA_R_32F,
                                 CUSPARSE_ORDER_ROW));
    }
    size_t bytes = 0;
    if (cusparseSpMM_bufferSize(PRODUCT(0), &bytes) != CUSPARSE_STATUS_SUCCESS) return false;
    barge_gpu_free(with->context, with->scratch);
    with->scratch = barge_gpu_allocate(with->context, bytes, 1);
    return cusparseSpMM_preprocess(PRODUCT(0), with->scratch) == CUSPARSE_STATUS_SUCCESS &&
           cusparseSpMM(PRODUCT(0), with->scratch) == CUSPARSE_STATUS_SUCCESS;
}

/* Adds up each column's distance from `other`; or without that, its dangling scores, which are all that it reads. */
static __global__ void add_up(peer with, const float *scores, const float *other) {
    __shared__ double held[THREADS];
    const size_t column = threadIdx.x % with.width, rows_in_block = THREADS / with.width;
    double sum = 0;
    for (size_t row = blockIdx.x * rows_in_block + threadIdx.x / with.width; row < with.count;
         row += BLOCKS * rows_in_block) {
        const size_t place = row * with.width + column;
        if (other)
            sum += fabsf(scores[place] - other[place]);
        else if (with.dangles[row])
            sum += scores[place];
    }
    held[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x != column) return;
    for (size_t row = 1; row < rows_in_block; row++) sum += held[row * with.width + column];
    atomicAdd(&with.sums[column], sum);
}

/* It also clears the sums. */
static __global__ void teleport(peer with, float *scores, bool is_first) {
    const size_t column = threadIdx.x;
    scores[(size_t)with.seeds[column] * with.width + column] += is_first ? 1 : (float)(0.15 + 0.85 * with.sums[column]);
    with.sums[column] = 0;
}

static size_t bytes_of_scores(const peer *with) { return (size_t)with->count * with->width * sizeof(float); }

/* Step 0 sets the scores to the seeds. Returns the step's scores. */
static const float *take_step(const peer *with, int step) {
    const int to = step % 2;
    if (step == 0) {
        MUST(cudaMemsetAsync(with->scores[to], 0, bytes_of_scores(with)));
    } else {
        add_up<<<BLOCKS, THREADS>>>(*with, with->scores[1 - to], NULL);
        MUST(cusparseSpMM(PRODUCT(1 - to), with->scratch));
    }
    teleport<<<1, with->width>>>(*with, with->scores[to], step == 0);
    return with->scores[to];
}

/* The largest of any column. */
static double distance(const peer *with, const float *a, const float *b) {
    double sums[MOST_WIDTH], largest = 0;
    add_up<<<BLOCKS, THREADS>>>(*with, a, b);
    MUST(cudaMemcpy(sums, with->sums, with->width * sizeof(double), cudaMemcpyDeviceToHost));
    MUST(cudaMemset(with->sums, 0, with->width * sizeof(double)));
    for (int column = 0; column < with->width; column++) largest = fmax(largest, sums[column]);
    return largest;
}

/* Steps until only rounding is left, and checks Barge's rows against the result. */
static void find_limit(const peer *with) {
    const float *scores = take_step(with, 0);
    double change = INFINITY;
    for (int step = 1; step <= MOST_STEPS; step++) {
        const double before = change;
        scores = take_step(with, step);
        change = distance(with, with->scores[0], with->scores[1]);
        if (change < tolerance / 100 || (change < 10 * tolerance && change >= before)) break;
    }
    MUST(cudaMemcpy(with->limit, scores, bytes_of_scores(with), cudaMemcpyDeviceToDevice));
    for (int query = 0; query < with->width; query++) {
        for (const barge_ranked *row = rows + query * TOP, *end = row + reports[query].rows; row < end; row++) {
            const size_t place = (size_t)with->places[row->address.slot] * with->width + query;
            float score = 0;
            MUST(cudaMemcpy(&score, with->limit + place, sizeof score, cudaMemcpyDeviceToHost));
            MUST(!(fabs(score - row->score) < 10 * tolerance));
        }
    }
}

/* If single precision cannot come so close, those that come nearly as close as it can. */
static int count_steps(const peer *with) {
    double least = INFINITY;
    int steps = 0;
    for (int step = 0; step <= MOST_STEPS && least > tolerance && step < steps + 5; step++) {
        const double error = distance(with, take_step(with, step), with->limit);
        if (error > 0.95 * least && error > tolerance) continue;
        least = error;
        steps = step;
    }
    MUST(!(least < 100 * tolerance));
    return steps;
}

/* Returns the seconds of one product, for each column. */
static double use_fastest(peer *with) {
    const cusparseSpMMAlg_t algorithms[] = {CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3};
    double least = INFINITY;
    peer fastest = *with;
    for (int width = LEAST_WIDTH; width <= MOST_WIDTH; width *= 2) {
        for (const cusparseSpMMAlg_t algorithm : algorithms) {
            if (!use(with, width, algorithm)) continue;
            double seconds = 0;
            TIME(seconds, MUST(cusparseSpMM(PRODUCT(0), with->scratch)));
            if (seconds / width < least) fastest = *with;
            least = fmin(least, seconds / width);
        }
    }
    MUST(!use(with, fastest.width, fastest.algorithm));
    return least;
}

static void time_peer(barge_graph *graph, bool by_degree) {
    barge_context *context = barge_graph_context(graph);
    peer state = {make_matrix(graph, by_degree)}, *with = &state;
    const size_t values = (size_t)with->count * MOST_WIDTH;
    float *arrays = (float *)barge_gpu_allocate(context, 3 * values, sizeof(float));
    barge_gpu_clear(context, arrays, 3 * values * sizeof(float));
    with->scores[0] = arrays;
    with->scores[1] = arrays + values;
    with->limit = arrays + 2 * values;
    uint32_t places[MOST_WIDTH];
    for (size_t query = 0; query < MOST_WIDTH; query++) places[query] = with->places[seeds[query].slot];
    with->seeds = (uint32_t *)barge_gpu_copy_of(context, places, MOST_WIDTH, sizeof *places);
    with->sums = (double *)barge_gpu_allocate(context, MOST_WIDTH, sizeof(double));
    MUST(barge_agree(context, __func__));
    MUST(cusparseCreate(&with->handle));

    const double product = use_fastest(with);
    find_limit(with);
    const int steps = count_steps(with);
    double seconds = 0;
    TIME(seconds, for (int step = 0; step <= steps; step++) take_step(with, step));
    printf("%s: width %d product %.9f steps %d query %.9f\n", by_degree ? "by degree" : "as given", with->width,
           product * with->width, steps, seconds / with->width);
    void *held[] = {arrays, with->seeds, with->sums, with->scratch};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++) barge_gpu_free(context, held[i]);
    release_matrix(with);
}

static void compare(barge_graph *graph) {
    std::mt19937_64 random(1); // NOLINT(cert-msc51-cpp): every run has the same queries
    for (size_t query = 0; query < QUERIES; query++)
        seeds[query].slot = (uint32_t)(random() % barge_graph_slots(graph));
    time_barge(graph);
    time_peer(graph, false);
    time_peer(graph, true);
}

int main(int count, char **arguments) { return run_comparison(count, arguments, compare); }
