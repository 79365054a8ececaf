/* Gathers edges that are in order of target into bins, and arranges those for spreading and for collecting. The bins
 * are those of propagation blocking (Beamer, Asanovic and Patterson, "Reducing PageRank Communication via Propagation
 * Blocking", 2017), but for combining several edges each. */
#include "gpu_building.h"
#include "util/util.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    BLOCK_WARPS = BARGE_BIN_THREADS / BARGE_WARP_THREADS,
    TASK_ROWS = WORD_EDGES, /* so that a task holds whole bins of any width */
    ENOUGH_PIECES = 1024,   /* to share out among a GPU's processors */
    MOST_WARP_TASKS = 8     /* by then, a piece has long repaid loading its strip */
};

static const graph_kernels *const kernels = &barge_graph_kernels;

uint32_t barge_gpu_bins_cut(gpu_building *work) {
    layout_job *job = &work->job;
    const uint64_t words = job->arcs / WORD_EDGES + 2; /* the last is empty */
    job->bin_heads = barge_gpu_allocate(work->context, words, sizeof *job->bin_heads);
    job->bins_before = barge_gpu_allocate(work->context, words, sizeof *job->bins_before);
    barge_gpu_for_each(work, kernels->cut_bins, words);
    return barge_gpu_add_up(work->context, job->bins_before, words);
}

static void start_list(gpu_building *work, uint32_t count) {
    work->job.listed = count;
    work->job.keys = barge_gpu_allocate(work->context, count, sizeof(uint32_t));
    work->job.values = barge_gpu_allocate(work->context, count, sizeof(uint32_t));
}

static void sort_list(gpu_building *work, uint64_t key_count) {
    layout_job *job = &work->job;
    barge_gpu_sort(work->context, &job->keys, &job->values, job->listed, key_count);
    job->key_starts = barge_gpu_allocate(work->context, key_count + 1, sizeof *job->key_starts);
    barge_gpu_for_each(work, kernels->find_keys, key_count + 1);
}

static uint32_t width_of(size_t class_number) { return 1U << class_number % BIN_WIDTHS; }

/* Where each class's bins and rows start, and last where they end; in the host's memory. Null on failure. */
static bin_class *measure_classes(const gpu_building *work, size_t count) {
    BARGE_SCOPED uint32_t *starts = barge_allocate(work->context, count + 1, sizeof *starts);
    barge_gpu_download(work->context, starts, work->job.key_starts, (count + 1) * sizeof *starts);
    bin_class *classes = barge_failed(work->context) ? NULL : barge_allocate(work->context, count + 1, sizeof *classes);
    if (!classes) return NULL;
    classes[0] = (bin_class){0};
    for (size_t i = 0; i < count; i++) {
        const uint32_t bin_rows = (uint32_t)barge_divide_up(starts[i + 1] - starts[i], BARGE_ROW_BINS);
        classes[i + 1] = (bin_class){.first_listed = starts[i + 1],
                                     .first_bin = classes[i].first_bin + bin_rows * BARGE_ROW_BINS,
                                     .first_row = classes[i].first_row + bin_rows * width_of(i)};
    }
    return classes;
}

/* Cuts the rows of a class into tasks, and returns how many. */
static uint32_t cut_tasks(const bin_class *own, uint32_t width, barge_bin_rows *tasks) {
    const uint32_t rows = own[1].first_row - own->first_row;
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row += TASK_ROWS)
        tasks[count++] =
            (barge_bin_rows){.first_row = own->first_row + row,
                             .row_count = (uint32_t)barge_min(TASK_ROWS, rows - row),
                             .first_group = own->first_bin / BARGE_GROUP_BINS + row / width * BARGE_WARP_THREADS,
                             .width = width};
    return count;
}

static void cut_pieces(gpu_building *work, const bin_class *classes, size_t strips) {
    layout_job *job = &work->job;
    const size_t most_tasks = classes[strips * BIN_WIDTHS].first_row / TASK_ROWS + strips * BIN_WIDTHS;
    const size_t piece_tasks = BLOCK_WARPS * barge_clamp(most_tasks / BLOCK_WARPS / ENOUGH_PIECES, 1, MOST_WARP_TASKS);
    BARGE_SCOPED barge_bin_rows *tasks = barge_allocate(work->context, most_tasks, sizeof *tasks);
    BARGE_SCOPED barge_piece *pieces = barge_allocate(work->context, most_tasks / piece_tasks + strips, sizeof *pieces);
    if (!tasks || !pieces) return;
    uint32_t task_count = 0, piece_count = 0;
    for (uint32_t strip = 0; strip < strips; strip++) {
        const uint32_t first_task = task_count;
        for (size_t i = (size_t)strip * BIN_WIDTHS; i < (size_t)(strip + 1) * BIN_WIDTHS; i++)
            task_count += cut_tasks(&classes[i], width_of(i), tasks + task_count);
        const uint32_t first_source = strip * job->strip_sources;
        const uint64_t parts = barge_divide_up(task_count - first_task, piece_tasks);
        for (uint64_t part = 0; part < parts; part++) {
            const barge_range own = barge_range_even(task_count - first_task, part, parts);
            pieces[piece_count++] =
                (barge_piece){.first_source = first_source,
                              .source_count = (uint32_t)barge_min(job->strip_sources, job->slots - first_source),
                              .first_task = first_task + (uint32_t)own.first,
                              .task_count = (uint32_t)(own.end - own.first)};
        }
    }
    work->layout->piece_count = piece_count;
    job->edges.tasks = barge_gpu_copy_of(work->context, tasks, task_count, sizeof *tasks);
    job->edges.pieces = barge_gpu_copy_of(work->context, pieces, piece_count, sizeof *pieces);
}

/* Returns the number of groups, with those that pad a class to whole rows. */
static uint32_t arrange_for_spreading(gpu_building *work, uint32_t bins) {
    barge_context *context = work->context;
    layout_job *job = &work->job;
    const size_t strips = barge_divide_up(job->slots, job->strip_sources);
    const size_t class_count = strips * BIN_WIDTHS;
    start_list(work, bins);
    job->strip_offsets = barge_gpu_allocate(context, job->arcs, sizeof *job->strip_offsets);
    barge_gpu_for_each(work, kernels->list_bins, job->arcs);
    DISCARD(work, job->sources);
    sort_list(work, class_count);

    BARGE_SCOPED bin_class *classes = measure_classes(work, class_count);
    if (!classes) return 0;
    const bin_class end = classes[class_count];
    work->weight_count = (uint64_t)end.first_row * BARGE_ROW_BINS;
    job->classes = barge_gpu_copy_of(context, classes, class_count, sizeof *classes);
    job->edges.sources = barge_gpu_zeros(context, work->weight_count, sizeof(uint16_t));
    job->bin_items = barge_gpu_zeros(context, (size_t)end.first_bin + BARGE_GROUP_BINS, sizeof *job->bin_items);
    if (job->order) job->origins = barge_gpu_zeros(context, work->weight_count, sizeof *job->origins);
    barge_gpu_for_each(work, kernels->place_bins, bins);
    cut_pieces(work, classes, strips);
    return end.first_bin / BARGE_GROUP_BINS;
}

static void arrange_for_collecting(gpu_building *work, uint32_t groups) {
    layout_job *job = &work->job;
    job->groups_before = barge_gpu_allocate(work->context, (size_t)groups + 1, sizeof *job->groups_before);
    barge_gpu_for_each(work, kernels->count_groups, groups + 1); /* the last is empty */
    start_list(work, barge_gpu_add_up(work->context, job->groups_before, groups + 1));
    barge_gpu_for_each(work, kernels->list_groups, groups);
    sort_list(work, work->layout->chunks);
    job->edges.places = barge_gpu_allocate(work->context, job->listed, sizeof *job->edges.places);
    barge_gpu_for_each(work, kernels->place_groups, job->listed);
    job->edges.groups = job->values;
    job->edges.chunk_starts = job->key_starts;
}

void barge_gpu_bins_arrange(gpu_building *work, uint32_t bins) {
    layout_job *job = &work->job;
    work->layout->groups = arrange_for_spreading(work, bins);
    DISCARD(work, job->targets);
    DISCARD(work, job->order);
    DISCARD(work, job->strip_offsets);
    DISCARD(work, job->bin_heads);
    DISCARD(work, job->bins_before);
    DISCARD(work, job->classes);
    DISCARD(work, job->keys);
    DISCARD(work, job->values);
    DISCARD(work, job->key_starts);

    arrange_for_collecting(work, work->layout->groups);
    DISCARD(work, job->keys);
    DISCARD(work, job->groups_before);
    DISCARD(work, job->bin_items);
}
