/* Keeps these instances of CUB apart from a user's own. */
#define THRUST_CUB_WRAPPED_NAMESPACE barge_private
#define NVTX_DISABLE
#define CCCL_DISABLE_EXCEPTIONS
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu_kernels.h"

#include <barge/detail/numbers.h>

#define ON_GPU static __device__ __forceinline__

#define FOR_EACH_KERNEL(name)                                                                                          \
    ON_GPU void name##_one(const layout_job *job, uint32_t i);                                                         \
    BARGE_KERNEL(name, BARGE_PASS_THREADS, layout_job) {                                                               \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            const uint32_t i = blockIdx.x * BARGE_PASS_THREADS + thread;                                               \
            if (i < job->count) name##_one(job, i);                                                                    \
        }                                                                                                              \
    }                                                                                                                  \
    ON_GPU void name##_one(const layout_job *job, uint32_t i)

/* Edges in order of target. */

FOR_EACH_KERNEL(copy_degrees) { job->starts[i] = i < job->slots ? job->csr_degrees[i] : 0; }
FOR_EACH_KERNEL(count_up) { job->order[i] = i; }

FOR_EACH_KERNEL(find_sources) {
    const uint32_t edge = job->order ? job->order[i] : i;
    uint32_t source;
    BARGE_BISECT(source, 0, job->slots, job->starts[source + 1] <= edge);
    job->sources[i] = source;
}

/* Items and lanes. */

ON_GPU uint32_t bins_before(const layout_job *job, uint32_t edge) {
    const uint32_t earlier = job->bin_heads[edge / WORD_EDGES] & ((1U << edge % WORD_EDGES) - 1);
    return job->bins_before[edge / WORD_EDGES] + (uint32_t)__popc(earlier);
}

FOR_EACH_KERNEL(find_first_items) {
    uint32_t edge;
    BARGE_BISECT(edge, 0, job->arcs, job->targets[edge] < i);
    job->first_items[i] = i + (job->bin_heads ? bins_before(job, edge) : edge);
}

FOR_EACH_KERNEL(cut_lanes) {
    const uint32_t length = job->edges.lane_items;
    const uint32_t first = (uint32_t)barge_min((uint64_t)i * length, job->edges.items);
    const uint32_t *ends = job->first_items + 1;
    uint32_t target;
    BARGE_BISECT(target, 0, job->target_count, ends[target] <= first);
    barge_item_lane lane = {0, target, target < job->target_count ? i - job->first_items[target] / length : 0};
    for (; target < job->target_count && ends[target] <= first + length; target++)
        lane.ends |= (uint64_t)1 << (ends[target] - 1 - first);
    job->edges.lanes[i] = lane;
}

FOR_EACH_KERNEL(place_sources) {
    const uint32_t item = i + job->targets[i];
    job->edges.item_sources[item] = job->sources[i] + 1;
    if (job->origins) job->origins[item] = job->order[i];
}

FOR_EACH_KERNEL(pick_weights) {
    for (size_t weight = (size_t)i * BARGE_GROUP_BINS, end = weight + BARGE_GROUP_BINS; weight < end; weight++)
        job->edges.weights[weight] = job->csr_weights[job->origins[weight]];
}

/* Bins. */

FOR_EACH_KERNEL(cut_bins) {
    const uint32_t first = i * WORD_EDGES;
    uint32_t heads = 0, target = 0, strip = 0;
    for (uint32_t bit = 0; bit < WORD_EDGES && first + bit < job->arcs; bit++) {
        const uint32_t own_target = job->targets[first + bit];
        const uint32_t own_strip = job->sources[first + bit] / job->strip_sources;
        if (bit == 0 || own_target != target || own_strip != strip) heads |= 1U << bit;
        target = own_target;
        strip = own_strip;
    }
    job->bin_heads[i] = heads;
    job->bins_before[i] = (uint32_t)__popc(heads);
}

ON_GPU uint32_t edges_in_bin(const layout_job *job, uint32_t first_edge) {
    const uint32_t later = job->bin_heads[first_edge / WORD_EDGES] >> first_edge % WORD_EDGES >> 1;
    if (later) return (uint32_t)__ffs((int)later);
    return (uint32_t)barge_min(WORD_EDGES - first_edge % WORD_EDGES, job->arcs - first_edge);
}

/* Lists each bin's class and first edge. */
FOR_EACH_KERNEL(list_bins) {
    const uint32_t strip = job->sources[i] / job->strip_sources;
    job->strip_offsets[i] = (uint16_t)(job->sources[i] - strip * job->strip_sources);
    if (!(job->bin_heads[i / WORD_EDGES] >> i % WORD_EDGES & 1)) return;
    uint32_t log_width = 0;
    for (const uint32_t edges = edges_in_bin(job, i); 1U << log_width < edges;) log_width++;
    job->keys[bins_before(job, i)] = strip * BIN_WIDTHS + log_width;
    job->values[bins_before(job, i)] = i;
}

FOR_EACH_KERNEL(find_keys) {
    uint32_t first;
    BARGE_BISECT(first, 0, job->listed, job->keys[first] < i);
    job->key_starts[i] = first;
}

FOR_EACH_KERNEL(place_bins) {
    const bin_class own = job->classes[job->keys[i]];
    const uint32_t first_edge = job->values[i];
    const uint32_t number = i - own.first_listed;
    const uint32_t first_row = own.first_row + (number / BARGE_ROW_BINS << job->keys[i] % BIN_WIDTHS);
    job->bin_items[own.first_bin + number] = bins_before(job, first_edge) + job->targets[first_edge] + 1;
    for (uint32_t row = 0, rows = edges_in_bin(job, first_edge); row < rows; row++) {
        const size_t place = (size_t)(first_row + row) * BARGE_ROW_BINS + number % BARGE_ROW_BINS;
        job->edges.sources[place / BARGE_GROUP_BINS].of[place % BARGE_GROUP_BINS] =
            (uint16_t)(job->strip_offsets[first_edge + row] + 1);
        if (job->origins) job->origins[place] = job->order[first_edge + row];
    }
}

/* Groups. The bins of one are in order of target, with any that are unused last. It is listed once for each chunk that
 * has some of them. */

ON_GPU uint32_t chunk_of(const layout_job *job, uint32_t bin) {
    return (job->bin_items[bin] - 1) / (BARGE_BIN_THREADS * job->edges.lane_items);
}

ON_GPU bool opens_chunk(const layout_job *job, uint32_t bin) {
    return job->bin_items[bin] != 0 && (bin % BARGE_GROUP_BINS == 0 || chunk_of(job, bin - 1) != chunk_of(job, bin));
}

FOR_EACH_KERNEL(count_groups) {
    uint32_t chunks = 0;
    for (uint32_t bin = 0; bin < BARGE_GROUP_BINS; bin++) chunks += opens_chunk(job, i * BARGE_GROUP_BINS + bin);
    job->groups_before[i] = chunks;
}

FOR_EACH_KERNEL(list_groups) {
    uint32_t next = job->groups_before[i];
    for (uint32_t bin = i * BARGE_GROUP_BINS; bin < (i + 1) * BARGE_GROUP_BINS; bin++) {
        if (!opens_chunk(job, bin)) continue;
        job->keys[next] = chunk_of(job, bin);
        job->values[next++] = i;
    }
}

FOR_EACH_KERNEL(place_groups) {
    const uint32_t chunk_items = BARGE_BIN_THREADS * job->edges.lane_items;
    barge_group_numbers places;
    for (uint32_t bin = 0; bin < BARGE_GROUP_BINS; bin++) {
        /* That of an earlier chunk wraps around. */
        const uint32_t place = job->bin_items[job->values[i] * BARGE_GROUP_BINS + bin] - job->keys[i] * chunk_items;
        places.of[bin] = (uint16_t)(place <= chunk_items ? place : 0);
    }
    job->edges.places[i] = places;
}

static int sort(void *scratch, size_t *bytes, sort_job *job, void *stream) {
    barge_private::cub::DoubleBuffer<uint32_t> keys(job->keys[0], job->keys[1]);
    barge_private::cub::DoubleBuffer<uint32_t> values(job->values[0], job->values[1]);
    const cudaError_t code = barge_private::cub::DeviceRadixSort::SortPairs(scratch, *bytes, keys, values, job->count,
                                                                            0, job->key_bits, (cudaStream_t)stream);
    if (!scratch) return code;
    job->keys[0] = keys.Current();
    job->keys[1] = keys.Alternate();
    job->values[0] = values.Current();
    job->values[1] = values.Alternate();
    return code;
}

static int add_up(void *scratch, size_t *bytes, uint32_t *numbers, uint32_t count, void *stream) {
    return barge_private::cub::DeviceScan::ExclusiveSum(scratch, *bytes, numbers, numbers, count, (cudaStream_t)stream);
}

const graph_kernels barge_graph_kernels = {
    copy_degrees, find_sources, count_up,     find_first_items, cut_lanes,    place_sources, cut_bins, list_bins,
    find_keys,    place_bins,   count_groups, list_groups,      place_groups, pick_weights,  sort,     add_up};
