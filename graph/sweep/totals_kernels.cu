#include "totals_kernels.h"

BARGE_KERNEL(fold_totals, BARGE_PASS_THREADS, fold_job) {
    barge_totals *held = (barge_totals *)barge_shared_memory;
    BARGE_EACH_THREAD (thread) {
        barge_totals all = barge_no_totals();
        for (uint32_t i = thread; i < job->count; i += BARGE_PASS_THREADS) barge_totals_fold(&all, &job->from[i]);
        held[thread] = all;
    }
    barge_fold_in_block(held);
    BARGE_EACH_THREAD (thread) {
        for (uint32_t i = thread; i < job->copies; i += BARGE_PASS_THREADS) job->to[i] = held[0];
    }
}

const totals_kernels barge_totals_kernels = {fold_totals};
