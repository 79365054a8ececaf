/* NCCL, loaded at run time so that Barge starts without it. The communicator never blocks, and its errors are kept
 * here for the caller to judge. */
#ifndef BARGE_NCCL_LINK_H
#define BARGE_NCCL_LINK_H

#include <barge/context.h>

typedef struct nccl_link nccl_link;

typedef enum nccl_progress { NCCL_IS_READY, NCCL_IS_BUSY, NCCL_HAS_FAILED } nccl_progress;

/* Local. Null if there is none that will do, which is a failure if it `is_required`. */
nccl_link *barge_nccl_load(barge_context *context, bool is_required);

/* Collective, with the rank's GPU current. Starts connecting and returns. */
barge_status barge_nccl_connect(nccl_link *link);

/* Ready once the last call has got as far as its stream. Only then may another follow. */
nccl_progress barge_nccl_poll(nccl_link *link);

/* The first error, in words. */
const char *barge_nccl_problem(const nccl_link *link);

/* Starts barge_transfer_exchange on a stream, but for what a rank keeps. */
void barge_nccl_exchange(nccl_link *link, const char *send, const uint64_t *send_starts, char *receive,
                         const uint64_t *receive_starts, size_t size, void *stream);

/* Local; null is ignored. Unless all is `in_order`, it stops NCCL's kernels and abandons the other ranks. If NCCL has
 * not ended after so many seconds, it is left to itself. */
void barge_nccl_close(nccl_link *link, bool in_order, double seconds);

#endif
