/* Private: the part of <barge/combiner.inc> that generates kernels. gpu_sweep.h explains them. */
#include <barge/detail/gpu_sweep.h>

#define BARGE_VALUE BARGE_OWN(message)

/* A thread asks for this many edges before it uses any, to hide the wait. */
#define BARGE_AT_ONCE 8

BARGE_KERNEL(BARGE_OWN(spread), BARGE_CHUNK_LANES, barge_sweep_job) {
    const barge_piece piece = job->edges.pieces[blockIdx.x];
    const uint16_t *sources = job->edges.sources + piece.first_edge;
    const double *weights BARGE_UNUSED = job->edges.weights;
    BARGE_VALUE *held = (BARGE_VALUE *)barge_shared_memory, *bins = (BARGE_VALUE *)job->edges.bins + piece.first_edge;
    BARGE_EACH_THREAD (thread) {
        for (uint32_t i = thread; i < piece.source_count; i += BARGE_CHUNK_LANES)
            held[i] = ((const BARGE_VALUE *)job->values)[piece.first_source + i];
    }
    BARGE_EACH_THREAD (thread) {
        for (uint32_t first = thread; first < piece.edge_count; first += BARGE_AT_ONCE * BARGE_CHUNK_LANES) {
            uint16_t source[BARGE_AT_ONCE];
            for (uint32_t i = 0, edge = first; i < BARGE_AT_ONCE; i++, edge += BARGE_CHUNK_LANES)
                source[i] = sources[edge < piece.edge_count ? edge : first];
            for (uint32_t i = 0, edge = first; i < BARGE_AT_ONCE; i++, edge += BARGE_CHUNK_LANES)
                if (edge < piece.edge_count)
                    bins[edge] = BARGE_ALONG(held[source[i]], weights ? weights[piece.first_edge + edge] : 1.0, user);
        }
    }
}

static __device__ __forceinline__ void BARGE_OWN(load_chunk)(const barge_gpu_edges *edges, uint32_t chunk,
                                                             BARGE_VALUE *held) {
    const uint64_t start = edges->chunk_starts[chunk];
    const uint32_t count = (uint32_t)(edges->chunk_starts[chunk + 1] - start);
    BARGE_EACH_THREAD (thread) {
        for (uint32_t first = thread; first < count; first += BARGE_AT_ONCE / 2 * BARGE_CHUNK_LANES) {
            BARGE_VALUE value[BARGE_AT_ONCE / 2];
            uint16_t place[BARGE_AT_ONCE / 2];
            for (uint32_t i = 0, next = first; i < BARGE_AT_ONCE / 2; i++, next += BARGE_CHUNK_LANES) {
                const uint64_t edge = start + (next < count ? next : first);
                place[i] = edges->places[edge];
                value[i] = ((const BARGE_VALUE *)edges->bins)[edge + edges->run_shifts[barge_run_of(edges, edge)]];
            }
            for (uint32_t i = 0; i < BARGE_AT_ONCE / 2; i++) held[place[i]] = value[i];
        }
    }
}

/* Finishes the targets that lie wholly in the lane. Leaves what comes before its first mark in its first item, and
 * returns what comes after the last. */
static __device__ __forceinline__ BARGE_VALUE BARGE_OWN(walk_lane)(barge_item_lane lane, uint32_t count,
                                                                   BARGE_VALUE *items, BARGE_VALUE *combined) {
    BARGE_VALUE so_far = BARGE_OWN(identity)();
    for (uint32_t i = 0, target = lane.first_target; i < count; i++) {
        if (!(lane.ends >> i & 1)) {
            so_far = BARGE_OWN(combine)(so_far, items[i]);
            continue;
        }
        if (target == lane.first_target)
            items[0] = so_far;
        else
            combined[target] = so_far;
        so_far = BARGE_OWN(identity)();
        target++;
    }
    return so_far;
}

BARGE_KERNEL(BARGE_OWN(collect), BARGE_CHUNK_LANES, barge_sweep_job) {
    const uint32_t chunk = job->first_chunk + blockIdx.x, length = job->edges.lane_items;
    const uint64_t first_lane = (uint64_t)chunk * BARGE_CHUNK_LANES;
    const barge_item_lane *lanes = job->edges.lanes + first_lane;
    BARGE_VALUE *held = (BARGE_VALUE *)barge_shared_memory, *combined = (BARGE_VALUE *)job->combined;
    BARGE_VALUE *rests = held + BARGE_CHUNK_LANES * length, *next_rests = rests + BARGE_CHUNK_LANES;
    uint32_t *rest_targets = (uint32_t *)(next_rests + BARGE_CHUNK_LANES);
    BARGE_OWN(load_chunk)(&job->edges, chunk, held);
    BARGE_EACH_THREAD (thread) {
        const uint64_t first = (first_lane + thread) * length,
                       left = first < job->edges.items ? job->edges.items - first : 0;
        rests[thread] = BARGE_OWN(walk_lane)(lanes[thread], left < length ? (uint32_t)left : length,
                                             held + thread * length, combined);
        rest_targets[thread] = lanes[thread + 1].first_target;
    }
    /* Each rest takes in those before it that are for the same target. */
    for (uint32_t distance = 1; distance < BARGE_CHUNK_LANES; distance *= 2) {
        BARGE_EACH_THREAD (thread) {
            next_rests[thread] = thread >= distance && rest_targets[thread - distance] == rest_targets[thread]
                                     ? BARGE_OWN(combine)(rests[thread - distance], rests[thread])
                                     : rests[thread];
        }
        BARGE_VALUE *spent = rests;
        rests = next_rests;
        next_rests = spent;
    }
    BARGE_EACH_THREAD (thread) {
        const barge_item_lane lane = lanes[thread];
        if (lane.ends != 0)
            combined[lane.first_target] =
                thread > 0 ? BARGE_OWN(combine)(rests[thread - 1], held[thread * length]) : held[0];
        if (thread == BARGE_CHUNK_LANES - 1) ((BARGE_VALUE *)job->leftovers)[chunk] = rests[thread];
    }
}

/* The first chunk with a leftover for a target brings it all of them. */
BARGE_KERNEL(BARGE_OWN(join_chunks), BARGE_PASS_THREADS, barge_sweep_job) {
    const barge_item_lane *lanes = job->edges.lanes;
    BARGE_VALUE *combined = (BARGE_VALUE *)job->combined;
    BARGE_EACH_THREAD (thread) {
        uint64_t chunk = job->first_chunk + blockIdx.x * BARGE_PASS_THREADS + thread;
        if (chunk >= job->end_chunk) continue;
        const uint32_t target = lanes[(chunk + 1) * BARGE_CHUNK_LANES].first_target;
        if (target < job->first_target || target >= job->end_target ||
            (chunk > job->first_chunk && lanes[chunk * BARGE_CHUNK_LANES].first_target == target))
            continue;
        BARGE_VALUE so_far = BARGE_OWN(identity)();
        for (; chunk < job->end_chunk && lanes[(chunk + 1) * BARGE_CHUNK_LANES].first_target == target; chunk++)
            so_far = BARGE_OWN(combine)(so_far, ((const BARGE_VALUE *)job->leftovers)[chunk]);
        combined[target] = BARGE_OWN(combine)(so_far, combined[target]);
    }
}

/* One rank's arrivals, whose slots all differ. */
BARGE_KERNEL(BARGE_OWN(merge_arrivals), BARGE_PASS_THREADS, barge_merge_job) {
    BARGE_VALUE *combined = (BARGE_VALUE *)job->combined;
    BARGE_EACH_THREAD (thread) {
        const uint64_t i = (uint64_t)blockIdx.x * BARGE_PASS_THREADS + thread;
        if (i < job->count)
            combined[job->slots[i]] =
                BARGE_OWN(combine)(combined[job->slots[i]], ((const BARGE_VALUE *)job->arrived)[i]);
    }
}

static const barge_sweep_kernels BARGE_OWN(kernels) = {BARGE_OWN(spread), BARGE_OWN(collect), BARGE_OWN(join_chunks),
                                                       BARGE_OWN(merge_arrivals)};

#undef BARGE_AT_ONCE
#undef BARGE_VALUE
