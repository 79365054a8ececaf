/* NCCL, loaded at run time so that Barge starts without it. The communicator never blocks. */
#ifndef BARGE_NCCL_LINK_H
#define BARGE_NCCL_LINK_H

#include <barge/context.h>

typedef struct nccl_link nccl_link;

/* Local. Null if there is none that will do, which is a failure if it `is_required`. */
nccl_link *barge_nccl_load(barge_context *context, bool is_required);

/* Collective. Tells all ranks where to meet. */
barge_status barge_nccl_introduce(nccl_link *link);

/* On any thread whose GPU is current. Starts connecting and returns. */
void barge_nccl_connect(nccl_link *link);

/* Whether the last call has got as far as its stream, or NCCL has failed, which this records. */
bool barge_nccl_is_ready(void *link);

/* barge_transfer_exchange on a stream, but for what a rank keeps. */
void barge_nccl_exchange(nccl_link *link, const char *send, const uint64_t *send_starts, char *receive,
                         const uint64_t *receive_starts, size_t size, void *stream);

/* Null is ignored. Unless `all_do_so`, it abandons the other ranks. */
void barge_nccl_close(nccl_link *link, bool all_do_so);

#endif
