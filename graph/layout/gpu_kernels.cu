/* Keeps these instances of CUB apart from a user's own. */
#define THRUST_CUB_WRAPPED_NAMESPACE barge_private
#define NVTX_DISABLE
#define CCCL_DISABLE_EXCEPTIONS
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu_kernels.h"

#include <barge/detail/numbers.h>

#define FOR_EACH_KERNEL(name)                                                                                          \
    static __device__ __forceinline__ void name##_one(const layout_job *job, uint64_t i);                              \
    BARGE_KERNEL(name, BARGE_PASS_THREADS, layout_job) {                                                               \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            const uint64_t i = (uint64_t)blockIdx.x * BARGE_PASS_THREADS + thread;                                     \
            if (i < job->count) name##_one(job, i);                                                                    \
        }                                                                                                              \
    }                                                                                                                  \
    static __device__ __forceinline__ void name##_one(const layout_job *job, uint64_t i)

FOR_EACH_KERNEL(widen_degrees) { job->starts[i] = i + 1 < job->count ? job->degrees[i] : 0; }
FOR_EACH_KERNEL(count_marks) { job->next_items[i] = 1; }
FOR_EACH_KERNEL(count_items) { atomicAdd((unsigned long long *)&job->next_items[job->targets[i]], 1ULL); }
FOR_EACH_KERNEL(count_up) { job->counting[i] = (uint32_t)i; }

/* While `next_items` holds each target's first. */
FOR_EACH_KERNEL(cut_lanes) {
    const uint64_t length = job->edges.lane_items;
    const uint64_t first = barge_min(i * length, job->edges.items);
    const uint64_t *ends = job->next_items + 1;
    uint64_t target;
    BARGE_BISECT(target, 0, job->target_count, ends[target] <= first);
    barge_item_lane lane = {(uint32_t)target, 0};
    for (; target < job->target_count && ends[target] <= first + length; target++)
        lane.ends |= 1U << (ends[target] - 1 - first);
    job->edges.lanes[i] = lane;
    if (i % BARGE_CHUNK_LANES == 0)
        job->edges.chunk_starts[i / BARGE_CHUNK_LANES] = job->next_places[i / BARGE_CHUNK_LANES] =
            first - lane.first_target;
}

/* A sorted strip has a run of edges for each target, and for each chunk. Its first edge sets a cursor back by its own
 * number, so that each edge finds its place by adding its own; the last one then moves the cursor past the run. */

static __device__ __forceinline__ uint64_t chunk_of(const layout_job *job, uint64_t i) {
    return job->items[i] / (BARGE_CHUNK_LANES * job->edges.lane_items);
}

static __device__ __forceinline__ bool opens_chunk(const layout_job *job, uint64_t i) {
    return i == 0 || i == job->count || chunk_of(job, i - 1) != chunk_of(job, i);
}

static __device__ __forceinline__ bool opens_target(const layout_job *job, uint64_t i) {
    return i == 0 || i == job->count || job->sorted_targets[i - 1] != job->sorted_targets[i];
}

FOR_EACH_KERNEL(open_targets) {
    if (opens_target(job, i)) job->next_items[job->sorted_targets[i]] -= i;
}

FOR_EACH_KERNEL(number_items) {
    const uint64_t *ends = job->starts + job->current.first_source + 1;
    const uint64_t edge = job->current.first_edge + job->order[i];
    uint32_t source;
    BARGE_BISECT(source, 0, job->current.source_count, ends[source] <= edge);
    job->edges.sources[job->current.first_edge + i] = (uint16_t)source;
    job->items[i] = job->next_items[job->sorted_targets[i]] + i;
}

FOR_EACH_KERNEL(open_chunks) {
    if (opens_target(job, i + 1)) job->next_items[job->sorted_targets[i]] += i + 1;
    if (opens_chunk(job, i)) job->next_places[chunk_of(job, i)] -= i;
}

/* The shifts wait in the bins until their runs have numbers. */
FOR_EACH_KERNEL(place_edges) {
    const uint64_t edge = job->next_places[chunk_of(job, i)] + i;
    job->edges.places[edge] = (uint16_t)(job->items[i] % (BARGE_CHUNK_LANES * job->edges.lane_items));
    if (!opens_chunk(job, i)) return;
    atomicOr(&job->edges.run_heads[edge / 32], 1U << edge % 32);
    ((uint64_t *)job->edges.bins)[edge] = job->current.first_edge + i - edge;
}

FOR_EACH_KERNEL(close_chunks) {
    if (opens_chunk(job, i + 1)) job->next_places[chunk_of(job, i)] += i + 1;
}

FOR_EACH_KERNEL(count_runs) { job->edges.runs_before[i] = (uint32_t)__popc(job->edges.run_heads[i]); }

FOR_EACH_KERNEL(list_runs) {
    if (job->edges.run_heads[i / 32] >> i % 32 & 1)
        job->edges.run_shifts[barge_run_of(&job->edges, i)] = ((const uint64_t *)job->edges.bins)[i];
}

FOR_EACH_KERNEL(pick_weights) { job->weights[job->current.first_edge + i] = job->csr_weights[job->order[i]]; }

static int sort(void *scratch, size_t *bytes, const layout_job *job, const uint32_t *targets, void *stream) {
    return barge_private::cub::DeviceRadixSort::SortPairs(
        scratch, *bytes, targets, job->sorted_targets, (const uint32_t *)job->counting, job->order,
        (uint32_t)job->count, 0, (int)barge_bit_width(job->target_count), (cudaStream_t)stream);
}

static int add_up(void *scratch, size_t *bytes, uint64_t *numbers, uint64_t count, void *stream) {
    return barge_private::cub::DeviceScan::ExclusiveSum(scratch, *bytes, numbers, numbers, count, (cudaStream_t)stream);
}

const graph_kernels barge_graph_kernels = {widen_degrees, count_marks,  count_items,  cut_lanes,   count_up,
                                           open_targets,  number_items, open_chunks,  place_edges, close_chunks,
                                           count_runs,    list_runs,    pick_weights, sort,        add_up};
