#pragma once

#include "simulator.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceRadixSort {

inline cudaError_t SortPairs(void *scratch, size_t &bytes, const uint32_t *keys, uint32_t *sorted_keys,
                             const uint32_t *values, uint32_t *sorted_values, uint32_t count, int first_bit,
                             int end_bit, cudaStream_t stream) {
    const size_t needed = 8 * size_t{count} + 1;
    if (!scratch) bytes = needed;
    if (!scratch || bytes < needed) return scratch ? cudaErrorInvalidValue : cudaSuccess;
    simulator::enqueue(stream, [=] {
        const auto key = [&](uint32_t i) { return (keys[i] & ((uint64_t{1} << end_bit) - 1)) >> first_bit; };
        std::vector<uint32_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
        for (uint32_t i = 0; i < count; i++) sorted_keys[i] = keys[order[i]], sorted_values[i] = values[order[i]];
        std::fill_n(static_cast<char *>(scratch), needed, 1);
    });
    return cudaSuccess;
}

} // namespace THRUST_CUB_WRAPPED_NAMESPACE::cub::DeviceRadixSort
