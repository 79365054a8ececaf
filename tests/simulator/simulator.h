// Stands in for GPUs, so that the real kernels and the code around them run on any machine. It says nothing of speed.
//
// It is as awkward as CUDA may be: work runs only when something waits for it, blocks and threads run out of order,
// fresh memory is not zero, and the host faults on touching device memory or a kernel on going past its end.
//
//   CUDA_VISIBLE_DEVICES     the GPUs, by any numbers; default 0,1,2,3
//   SIMULATOR_BYTES          each one's memory
//   SIMULATOR_SHARED_BYTES   a block's shared memory; default 64 KiB
//   SIMULATOR_LOG            a file that gets "RANK asks" on the first call, and "RANK GPU" for each context
//   SIMULATOR_BAD_KERNEL     which kernel of rank SIMULATOR_BAD_RANK faults, counting from 1
//   SIMULATOR_BAD_GROUP      likewise, which NCCL group fails
//   SIMULATOR_NCCL_VERSION   as NCCL numbers them
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#pragma GCC visibility push(default)

extern uint3 blockIdx;
extern dim3 blockDim, gridDim;

namespace simulator {

long setting(const char *name, long otherwise);

// Whether `count` has reached the setting, on the bad rank.
bool is_due_to_fail(const char *name, long count);

void enqueue(cudaStream_t stream, std::function<void()> work);
void finish(cudaStream_t stream);

} // namespace simulator

#pragma GCC visibility pop
