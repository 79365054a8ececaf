/* For a CUDA build without NCCL's header. No link is ever made, so the other calls are never reached. */
#include "nccl_link.h"

nccl_link *barge_nccl_load(barge_context *context, bool is_required) {
    if (is_required)
        barge_fail(context, BARGE_ERROR_LIMIT,
                   "this build left out NCCL; add libnccl-dev and build again, or use the MPI transport");
    return NULL;
}

barge_status barge_nccl_connect(nccl_link *link BARGE_UNUSED) { return BARGE_ERROR_LIMIT; }
nccl_progress barge_nccl_poll(nccl_link *link BARGE_UNUSED) { return NCCL_HAS_FAILED; }
const char *barge_nccl_problem(const nccl_link *link BARGE_UNUSED) { return ""; }
void barge_nccl_close(nccl_link *link BARGE_UNUSED, bool in_order BARGE_UNUSED, double seconds BARGE_UNUSED) {}

void barge_nccl_exchange(nccl_link *link BARGE_UNUSED, const char *send BARGE_UNUSED,
                         const uint64_t *send_starts BARGE_UNUSED, char *receive BARGE_UNUSED,
                         const uint64_t *receive_starts BARGE_UNUSED, size_t size BARGE_UNUSED,
                         void *stream BARGE_UNUSED) {}
