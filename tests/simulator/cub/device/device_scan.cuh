#pragma once

#include "simulator.h"

#include <utility>

namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceScan {

inline cudaError_t ExclusiveSum(void *scratch, size_t &bytes, const uint64_t *numbers, uint64_t *sums, uint64_t count,
                                cudaStream_t stream) {
    if (!scratch) bytes = 1;
    if (scratch)
        simulator::enqueue(stream, [=] {
            for (uint64_t i = 0, sum = 0; i < count; i++) sums[i] = std::exchange(sum, sum + numbers[i]);
        });
    return cudaSuccess;
}

} // namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceScan
