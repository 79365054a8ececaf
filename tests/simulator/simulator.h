// Stands in for GPUs, so that the real kernels and the code around them run on any machine. It says nothing of speed.
//
// It is as awkward as CUDA may be: work runs only when something waits for it, blocks and threads run out of order,
// fresh memory is not zero, and the host faults on touching device memory or a kernel on going past its end. A kernel
// faults on following a pointer among its arguments into the host's memory, and a copy must name its true direction.
//
//   CUDA_VISIBLE_DEVICES       the GPUs, by any numbers; default 0,1,2,3
//   SIMULATOR_BYTES            each one's memory
//   SIMULATOR_SHARED_BYTES     a block's shared memory; default 64 KiB
//   SIMULATOR_LOG              a file that gets "RANK asks" on the first call, and "RANK GPU" for each context
//   SIMULATOR_NCCL_VERSION     as NCCL numbers them
//
// These faults happen on rank SIMULATOR_BAD_RANK, and count from 1:
//
//   SIMULATOR_BAD_KERNEL       which kernel faults
//   SIMULATOR_HUNG_KERNEL      which kernel never ends
//   SIMULATOR_BAD_GROUP        which group of a communicator fails; the first is Barge's trial
//   SIMULATOR_HUNG_GROUP       which one never ends
//   SIMULATOR_GARBLED_GROUP    which one sends zeros
//   SIMULATOR_BAD_MEETING      1: ncclGetUniqueId fails
//   SIMULATOR_HUNG_START       1: no stream is ever made
//   SIMULATOR_HUNG_CONNECTING  1: NCCL never connects
//   SIMULATOR_HUNG_ABORT       1: ncclCommAbort never returns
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

// What is put on the stream from now on waits for `is_ready`, which must not touch device memory.
void hold_until(cudaStream_t stream, std::function<bool()> is_ready);

// Runs the stream's work until it is empty or held, or `is_enough`.
void advance(cudaStream_t stream, const std::function<bool()> &is_enough);

// Whether all these bytes lie in one allocation of device memory.
bool is_on_device(const void *address, size_t bytes);

// Ends the process, with the rule that was broken.
void require(bool condition, const char *rule);

} // namespace simulator

#pragma GCC visibility pop
