#pragma once

#include "simulator.h"

#include <utility>

namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceScan {

inline cudaError_t ExclusiveSum(void *scratch, size_t &bytes, const uint32_t *numbers, uint32_t *sums, uint32_t count,
                                cudaStream_t stream) {
    if (!scratch) bytes = 1;
    if (scratch)
        simulator::enqueue(stream, [=] {
            for (uint32_t i = 0, sum = 0; i < count; i++) sums[i] = std::exchange(sum, sum + numbers[i]);
        });
    return cudaSuccess;
}

} // namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceScan
