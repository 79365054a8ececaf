/* How a context gets and leaves its GPU. */
#ifndef BARGE_GPU_OPEN_H
#define BARGE_GPU_OPEN_H

#include <barge/context.h>

typedef struct gpu_state gpu_state;

/* Collective. Chooses the GPU and the transport, and starts CUDA in the background. */
barge_status barge_gpu_open(barge_context *context);

/* Local, whether or not it was opened. */
void barge_gpu_close(barge_context *context);

#endif
