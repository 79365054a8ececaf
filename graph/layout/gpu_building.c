#include "gpu_building.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>

void barge_gpu_for_each(gpu_building *work, barge_kernel_fn *kernel, uint64_t count) {
    work->job.count = (uint32_t)count;
    barge_gpu_launch(work->context, kernel, barge_divide_up(count, BARGE_PASS_THREADS),
                     &(barge_launch){.job = &work->job, .job_bytes = sizeof work->job});
}

void *barge_gpu_zeros(barge_context *context, size_t count, size_t size) {
    void *memory = barge_gpu_allocate(context, count, size);
    barge_gpu_clear(context, memory, count * size);
    return memory;
}

uint32_t barge_gpu_fetch(barge_context *context, const uint32_t *numbers, uint64_t index) {
    uint32_t number = 0;
    if (!barge_failed(context)) barge_gpu_download(context, &number, numbers + index, sizeof number);
    return number;
}

uint32_t barge_gpu_add_up(barge_context *context, uint32_t *numbers, uint64_t count) {
    void *stream = barge_gpu_stream(context);
    size_t bytes = 0;
    if (barge_failed(context)) return 0;
    barge_gpu_check(context, barge_graph_kernels.add_up(NULL, &bytes, numbers, (uint32_t)count, stream), "adding up");
    void *scratch = barge_gpu_allocate(context, bytes, 1);
    if (scratch)
        barge_gpu_check(context, barge_graph_kernels.add_up(scratch, &bytes, numbers, (uint32_t)count, stream),
                        "adding up");
    barge_gpu_free(context, scratch);
    return barge_gpu_fetch(context, numbers, count - 1);
}

void barge_gpu_sort(barge_context *context, uint32_t **keys, uint32_t **values, uint64_t count, uint64_t key_count) {
    void *stream = barge_gpu_stream(context);
    size_t bytes = 0;
    if (barge_failed(context) || count == 0) return;
    sort_job job = {.keys = {*keys, barge_gpu_allocate(context, count, sizeof(uint32_t))},
                    .values = {*values, barge_gpu_allocate(context, count, sizeof(uint32_t))},
                    .count = (uint32_t)count,
                    .key_bits = (int)barge_bit_width((key_count - 1) | 1)};
    barge_gpu_check(context, barge_graph_kernels.sort(NULL, &bytes, &job, stream), "sorting");
    void *scratch = barge_gpu_allocate(context, bytes, 1);
    if (!barge_failed(context))
        barge_gpu_check(context, barge_graph_kernels.sort(scratch, &bytes, &job, stream), "sorting");
    *keys = job.keys[0];
    *values = job.values[0];
    barge_gpu_free(context, scratch);
    barge_gpu_free(context, job.keys[1]);
    barge_gpu_free(context, job.values[1]);
}
