#include "row_kernels.h"

#include <barge/detail/kernel.h>
#include <barge/program.h>

BARGE_KERNEL(fold_rows, ROW_THREADS, row_job) {
    const uint64_t row_size = (uint64_t)BARGE_AGGREGATE_KINDS * job->count;
    BARGE_EACH_THREAD (thread) {
        const uint64_t entry = (uint64_t)blockIdx.x * ROW_THREADS + thread;
        if (entry >= job->to_rows * row_size) continue;
        const barge_aggregate_kind kind = (barge_aggregate_kind)(entry % row_size / job->count);
        double folded = barge_aggregate_identity(kind);
        for (uint64_t i = entry; i < job->from_rows * row_size; i += job->to_rows * row_size) {
            barge_aggregate_fold(kind, &folded, job->from[i]);
            job->from[i] = barge_aggregate_identity(kind);
        }
        job->to[entry] = folded;
    }
}

const row_kernels barge_row_kernels = {fold_rows};
