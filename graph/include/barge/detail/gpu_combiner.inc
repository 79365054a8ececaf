/* Private: the part of <barge/combiner.inc> that generates kernels. gpu_bins.h explains the method. */
#include <barge/detail/gpu_sweep.h>

/* The prefix keeps these names apart from the user's. */
#define BARGE_GPU(suffix) BARGE_JOIN(barge_gpu, BARGE_OWN(suffix))
#define BARGE_VALUE BARGE_OWN(message)
#define BARGE_PART BARGE_GPU(part)
#define BARGE_ON_GPU static __device__ __forceinline__

/* A thread works on one part of a value. It puts that part first in a whole value for the user's functions, and the
 * compiler drops their work on the rest. */
#ifdef BARGE_ELEMENTWISE
static_assert(sizeof(BARGE_VALUE) % 16 == 0 && BARGE_MOST_GPU_BYTES % sizeof(BARGE_VALUE) == 0,
              "BARGE_ELEMENTWISE is for values of 16, 32, 64 or 128 bytes");
typedef barge_sixteen_bytes BARGE_PART;
enum { BARGE_GPU(parts) = sizeof(BARGE_VALUE) / 16 };
#else
typedef BARGE_VALUE BARGE_PART;
enum { BARGE_GPU(parts) = 1 };
#endif

BARGE_ON_GPU BARGE_VALUE BARGE_GPU(from_part)(BARGE_PART part) {
    union {
        BARGE_VALUE whole;
        BARGE_PART first;
    } value = {BARGE_OWN(identity)()};
    value.first = part;
    return value.whole;
}

BARGE_ON_GPU BARGE_PART BARGE_GPU(to_part)(BARGE_VALUE whole) {
    const union {
        BARGE_VALUE whole;
        BARGE_PART first;
    } value = {whole};
    return value.first;
}

/* Combines one part of each of `count` values. */
BARGE_ON_GPU BARGE_VALUE BARGE_GPU(combine_parts)(const BARGE_PART *parts, uint32_t count) {
    BARGE_VALUE so_far = BARGE_OWN(identity)();
    for (size_t i = 0; i < count; i++)
        so_far = BARGE_OWN(combine)(so_far, BARGE_GPU(from_part)(parts[i * BARGE_GPU(parts)]));
    return so_far;
}

/* Where one part of what reaches a target goes. */
BARGE_ON_GPU BARGE_PART *BARGE_GPU(result)(const barge_sweep_job *job, uint32_t target, uint32_t thread) {
    return (BARGE_PART *)job->combined + thread % BARGE_GPU(parts) + (size_t)target * BARGE_GPU(parts);
}

BARGE_ON_GPU void BARGE_GPU(put_before)(BARGE_VALUE earlier, BARGE_PART *result) {
    *result = BARGE_GPU(to_part)(BARGE_OWN(combine)(earlier, BARGE_GPU(from_part)(*result)));
}

/* A thread's walk along its lane stores a result at each mark. What comes after the last mark is its rest, which it
 * leaves at the start of shared memory. This adds the rests to the first result that follows them in the chunk, or else
 * to the chunk's leftover. */
BARGE_ON_GPU void BARGE_GPU(join_lanes)(const barge_sweep_job *job, uint32_t threads, uint32_t chunk_lanes) {
    const uint32_t parts = BARGE_GPU(parts);
    const BARGE_PART *rests = (const BARGE_PART *)barge_shared_memory;
    BARGE_EACH_THREAD (thread) {
        const uint32_t index = barge_lane_of(job, threads, thread, parts);
        if (index >= job->end_chunk * chunk_lanes) continue;
        const barge_item_lane lane = job->edges.lanes[index];
        const uint32_t before = (uint32_t)barge_min(lane.lanes_before, index % chunk_lanes);
        if (lane.ends != 0 && before > 0) {
            const BARGE_VALUE earlier = BARGE_GPU(combine_parts)(rests + (thread - before * parts), before);
            BARGE_GPU(put_before)(earlier, BARGE_GPU(result)(job, lane.first_target, thread));
        }
        if ((index + 1) % chunk_lanes != 0) continue;
        const uint32_t left = (uint32_t)barge_min(job->edges.lanes[index + 1].lanes_before, chunk_lanes);
        ((BARGE_PART *)job->leftovers)[index / chunk_lanes * parts + thread % parts] =
            BARGE_GPU(to_part)(BARGE_GPU(combine_parts)(rests + (thread + parts - left * parts), left));
    }
}

/* The chunk in which a target ends adds the leftovers of those before it. */
BARGE_KERNEL(BARGE_GPU(join_chunks), BARGE_PASS_THREADS, barge_sweep_job) {
    const uint32_t parts = BARGE_GPU(parts);
    const uint32_t chunk_lanes = job->edges.chunk_lanes;
    BARGE_EACH_THREAD (thread) {
        const uint32_t chunk = job->first_chunk + (blockIdx.x * BARGE_PASS_THREADS + thread) / parts;
        if (chunk >= job->end_chunk) continue;
        const barge_item_lane lane = job->edges.lanes[(size_t)chunk * chunk_lanes];
        const uint32_t next_target = job->edges.lanes[(size_t)(chunk + 1) * chunk_lanes].first_target;
        if (lane.lanes_before == 0 || next_target == lane.first_target) continue;
        const uint32_t count = (lane.lanes_before + chunk_lanes - 1) / chunk_lanes;
        const BARGE_PART *leftovers = (const BARGE_PART *)job->leftovers + ((chunk - count) * parts + thread % parts);
        const BARGE_VALUE earlier = BARGE_GPU(combine_parts)(leftovers, count);
        BARGE_GPU(put_before)(earlier, BARGE_GPU(result)(job, lane.first_target, thread));
    }
}

/* Small values. */

typedef struct __attribute__((aligned(BARGE_ALIGNMENT_OF(sizeof(BARGE_VALUE) * BARGE_GROUP_BINS)))) {
    BARGE_VALUE of[BARGE_GROUP_BINS];
} BARGE_GPU(group);

BARGE_ON_GPU BARGE_GPU(group) BARGE_GPU(empty_group)(void) {
    BARGE_GPU(group) empty;
    for (uint32_t bin = 0; bin < BARGE_GROUP_BINS; bin++) empty.of[bin] = BARGE_OWN(identity)();
    return empty;
}

/* One thread's share of a task. `held` has the values of the strip. */
BARGE_ON_GPU void BARGE_GPU(fill_bins)(const barge_gpu_edges *edges, barge_bin_rows task, uint32_t column,
                                       const BARGE_VALUE *held, bool is_weighted, const void *user) {
    const uint32_t at_once = is_weighted ? BARGE_AT_ONCE / 4 : BARGE_AT_ONCE;
    const size_t first = (size_t)task.first_row * BARGE_WARP_THREADS + column;
    BARGE_GPU(group) *bins = (BARGE_GPU(group) *)edges->bins + task.first_group + column;
    BARGE_GPU(group) sums = BARGE_GPU(empty_group)();
    for (uint32_t row = 0; row < task.row_count; row += at_once) {
        barge_group_numbers sources[BARGE_AT_ONCE];
        barge_group_weights weights[BARGE_AT_ONCE] BARGE_UNUSED;
        BARGE_UNROLLED for (uint32_t i = 0; i < at_once; i++) {
            const size_t index = first + (row + i < task.row_count ? row + i : row) * BARGE_WARP_THREADS;
            sources[i] = edges->sources[index];
            if (is_weighted) weights[i] = ((const barge_group_weights *)edges->weights)[index];
        }
        BARGE_UNROLLED for (uint32_t i = 0; i < at_once; i++) {
            if (row + i >= task.row_count) break;
            BARGE_UNROLLED for (uint32_t bin = 0; bin < BARGE_GROUP_BINS; bin++) {
                const uint32_t source = sources[i].of[bin];
                if (source == 0) continue;
                sums.of[bin] = BARGE_OWN(combine)(
                    sums.of[bin], BARGE_ALONG(held[source - 1], is_weighted ? weights[i].of[bin] : 1.0, user));
            }
            if ((row + i + 1) & (task.width - 1)) continue;
            *bins = sums;
            bins += BARGE_WARP_THREADS;
            sums = BARGE_GPU(empty_group)();
        }
    }
}

BARGE_ON_GPU void BARGE_GPU(spread_piece)(const barge_sweep_job *job, bool is_weighted, const void *user) {
    if (sizeof(BARGE_VALUE) > BARGE_MOST_BINNED_BYTES) return;
    const barge_piece piece = job->edges.pieces[blockIdx.x];
    const BARGE_VALUE *values = (const BARGE_VALUE *)job->values + piece.first_source;
    BARGE_VALUE *held = (BARGE_VALUE *)barge_shared_memory;
    BARGE_EACH_THREAD (thread) {
        const uint32_t at_once = 2 * BARGE_AT_ONCE;
        for (uint32_t first = thread; first < piece.source_count; first += at_once * BARGE_BIN_THREADS) {
            BARGE_VALUE value[2 * BARGE_AT_ONCE];
            BARGE_UNROLLED for (uint32_t i = 0, source = first; i < at_once; i++, source += BARGE_BIN_THREADS) {
                value[i] = values[source < piece.source_count ? source : first];
            }
            BARGE_UNROLLED for (uint32_t i = 0, source = first; i < at_once; i++, source += BARGE_BIN_THREADS) {
                if (source < piece.source_count) held[source] = value[i];
            }
        }
    }
    BARGE_EACH_THREAD (thread) {
        const uint32_t warps = BARGE_BIN_THREADS / BARGE_WARP_THREADS;
        for (uint32_t task = thread / BARGE_WARP_THREADS; task < piece.task_count; task += warps) {
            const barge_bin_rows rows = job->edges.tasks[piece.first_task + task];
            BARGE_GPU(fill_bins)(&job->edges, rows, thread % BARGE_WARP_THREADS, held, is_weighted, user);
        }
    }
}

BARGE_ON_GPU void BARGE_GPU(load_bins)(const barge_gpu_edges *edges, uint32_t chunk, BARGE_VALUE *items) {
    const uint32_t start = edges->chunk_starts[chunk];
    const uint32_t count = edges->chunk_starts[chunk + 1] - start;
    BARGE_EACH_THREAD (thread) {
        for (uint32_t first = thread; first < count; first += BARGE_GROUPS_AT_ONCE * BARGE_BIN_THREADS) {
            uint32_t groups[BARGE_GROUPS_AT_ONCE];
            barge_group_numbers places[BARGE_GROUPS_AT_ONCE];
            BARGE_GPU(group) bins[BARGE_GROUPS_AT_ONCE];
            BARGE_UNROLLED for (uint32_t i = 0, next = first; i < BARGE_GROUPS_AT_ONCE;
                                i++, next += BARGE_BIN_THREADS) {
                groups[i] = edges->groups[start + (next < count ? next : first)];
                places[i] = edges->places[start + (next < count ? next : first)];
            }
            BARGE_UNROLLED for (uint32_t i = 0; i < BARGE_GROUPS_AT_ONCE; i++) {
                bins[i] = ((const BARGE_GPU(group) *)edges->bins)[groups[i]];
            }
            BARGE_UNROLLED for (uint32_t i = 0; i < BARGE_GROUPS_AT_ONCE * BARGE_GROUP_BINS; i++) {
                const uint32_t place = places[i / BARGE_GROUP_BINS].of[i % BARGE_GROUP_BINS];
                if (place != 0) items[place - 1] = bins[i / BARGE_GROUP_BINS].of[i % BARGE_GROUP_BINS];
            }
        }
    }
}

BARGE_ON_GPU void BARGE_GPU(collect_bins)(const barge_sweep_job *job) {
    const uint32_t length = job->edges.lane_items;
    BARGE_VALUE *rests = (BARGE_VALUE *)barge_shared_memory;
    BARGE_VALUE *items = rests + BARGE_BIN_THREADS;
    BARGE_GPU(load_bins)(&job->edges, job->first_chunk + blockIdx.x, items);
    BARGE_EACH_THREAD (thread) {
        const uint32_t index = barge_lane_of(job, BARGE_BIN_THREADS, thread, 1);
        const barge_item_lane lane = job->edges.lanes[index];
        const uint32_t count = barge_items_in_lane(&job->edges, index);
        uint32_t target = lane.first_target;
        BARGE_VALUE so_far = BARGE_OWN(identity)();
        for (uint32_t first = 0; first < count; first += BARGE_AT_ONCE) {
            const uint32_t marks = (uint32_t)(lane.ends >> first);
            BARGE_UNROLLED for (uint32_t i = 0; i < BARGE_AT_ONCE; i++) {
                const bool is_mark = marks >> i & 1;
                if (is_mark) ((BARGE_VALUE *)job->combined)[target] = so_far;
                if (is_mark) so_far = BARGE_OWN(identity)();
                if (!is_mark && first + i < count)
                    so_far = BARGE_OWN(combine)(so_far, items[thread * length + first + i]);
                target += is_mark;
            }
        }
        rests[thread] = so_far;
    }
    BARGE_GPU(join_lanes)(job, BARGE_BIN_THREADS, BARGE_BIN_THREADS);
}

/* Wide values. */

BARGE_ON_GPU void BARGE_GPU(collect_sources)(const barge_sweep_job *job, bool is_weighted, const void *user) {
    const uint32_t parts = BARGE_GPU(parts);
    const uint32_t at_once = sizeof(BARGE_PART) <= 16 ? BARGE_AT_ONCE : sizeof(BARGE_PART) <= 64 ? 2 : 1;
    BARGE_PART *rests = (BARGE_PART *)barge_shared_memory;
    BARGE_EACH_THREAD (thread) {
        const uint32_t index = barge_lane_of(job, BARGE_PASS_THREADS, thread, parts);
        if (index >= job->end_chunk * BARGE_WARP_THREADS) continue;
        const BARGE_PART *values = (const BARGE_PART *)job->values + thread % parts;
        const uint32_t count = barge_items_in_lane(&job->edges, index);
        uint32_t target = job->edges.lanes[index].first_target;
        BARGE_VALUE so_far = BARGE_OWN(identity)();
        for (uint32_t first = 0; first < count; first += BARGE_AT_ONCE) {
            const size_t item = (size_t)index * job->edges.lane_items + first;
            const barge_item_sources sources = *(const barge_item_sources *)(job->edges.item_sources + item);
            const double *weights BARGE_UNUSED = is_weighted ? job->edges.weights + item : NULL;
            BARGE_PART arrived[BARGE_AT_ONCE];
            BARGE_UNROLLED for (uint32_t next = 0; next < BARGE_AT_ONCE; next += at_once) {
                BARGE_UNROLLED for (uint32_t i = next; i < next + at_once; i++) {
                    if (sources.of[i] != 0) arrived[i] = values[(size_t)(sources.of[i] - 1) * parts];
                }
                BARGE_UNROLLED for (uint32_t i = next; i < next + at_once; i++) {
                    if (sources.of[i] != 0) {
                        const BARGE_VALUE sent = BARGE_GPU(from_part)(arrived[i]);
                        so_far = BARGE_OWN(combine)(so_far, BARGE_ALONG(sent, is_weighted ? weights[i] : 1.0, user));
                    } else if (first + i < count) {
                        *BARGE_GPU(result)(job, target++, thread) = BARGE_GPU(to_part)(so_far);
                        so_far = BARGE_OWN(identity)();
                    }
                }
            }
        }
        rests[thread] = BARGE_GPU(to_part)(so_far);
    }
    BARGE_GPU(join_lanes)(job, BARGE_PASS_THREADS, BARGE_WARP_THREADS);
}

/* The kernels. Each is compiled for only one of the two methods, and with or without weights. */

enum {
    BARGE_GPU(is_binned) = sizeof(BARGE_VALUE) <= BARGE_MOST_BINNED_BYTES,
    BARGE_GPU(threads) = BARGE_GPU(is_binned) ? BARGE_BIN_THREADS : BARGE_PASS_THREADS,
    /* For each processor: as many as shared memory holds, or as have registers enough. */
    BARGE_GPU(blocks) = sizeof(BARGE_PART) <= 4                             ? 2
                        : !BARGE_GPU(is_binned) && sizeof(BARGE_PART) <= 16 ? 4
                                                                            : 1
};

#define BARGE_SWEEP_KERNEL(name)                                                                                       \
    BARGE_BOUNDED_KERNEL(BARGE_GPU(name), BARGE_GPU(threads), barge_sweep_job, BARGE_GPU(threads), BARGE_GPU(blocks))

BARGE_SWEEP_KERNEL(spread) { BARGE_GPU(spread_piece)(job, false, user); }
BARGE_SWEEP_KERNEL(spread_weighted) { BARGE_GPU(spread_piece)(job, true, user); }

BARGE_SWEEP_KERNEL(collect) {
    if (BARGE_GPU(is_binned))
        BARGE_GPU(collect_bins)(job);
    else
        BARGE_GPU(collect_sources)(job, false, user);
}

BARGE_SWEEP_KERNEL(collect_weighted) {
    if (!BARGE_GPU(is_binned)) BARGE_GPU(collect_sources)(job, true, user);
}

/* One rank's arrivals, whose slots all differ. */
BARGE_KERNEL(BARGE_GPU(merge_arrivals), BARGE_PASS_THREADS, barge_merge_job) {
    const uint32_t parts = BARGE_GPU(parts);
    BARGE_EACH_THREAD (thread) {
        const uint64_t i = (uint64_t)blockIdx.x * BARGE_PASS_THREADS + thread;
        if (i / parts >= job->count) continue;
        BARGE_PART *result = (BARGE_PART *)job->combined + ((size_t)job->slots[i / parts] * parts + i % parts);
        BARGE_GPU(put_before)(BARGE_GPU(from_part)(((const BARGE_PART *)job->arrived)[i]), result);
    }
}

static const barge_sweep_kernels BARGE_OWN(kernels) = {
    {BARGE_GPU(spread), BARGE_GPU(spread_weighted)},
    {BARGE_GPU(collect), BARGE_GPU(is_binned) ? BARGE_GPU(collect) : BARGE_GPU(collect_weighted)},
    BARGE_GPU(join_chunks),
    BARGE_GPU(merge_arrivals),
    BARGE_GPU(parts)};

#undef BARGE_SWEEP_KERNEL
#undef BARGE_ON_GPU
#undef BARGE_PART
#undef BARGE_VALUE
#undef BARGE_GPU
