#pragma once

#include "simulator.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace THRUST_CUB_WRAPPED_NAMESPACE::cub {

template <typename Item> class DoubleBuffer {
  public:
    DoubleBuffer(Item *first, Item *second) : current(first), alternate(second) {}
    Item *Current() const { return current; }
    Item *Alternate() const { return alternate; }
    void flip() { std::swap(current, alternate); }

  private:
    Item *current, *alternate;
};

namespace DeviceRadixSort {

inline cudaError_t SortPairs(void *scratch, size_t &bytes, DoubleBuffer<uint32_t> &keys, DoubleBuffer<uint32_t> &values,
                             uint32_t count, int first_bit, int end_bit, cudaStream_t stream) {
    const size_t needed = size_t{count} / 4 + 1;
    if (!scratch) bytes = needed;
    if (!scratch || bytes < needed) return scratch ? cudaErrorInvalidValue : cudaSuccess;
    simulator::enqueue(stream, [=] {
        const auto key = [&](uint32_t i) { return (keys.Current()[i] & ((uint64_t{1} << end_bit) - 1)) >> first_bit; };
        std::vector<uint32_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) { return key(a) < key(b); });
        for (uint32_t i = 0; i < count; i++) {
            keys.Alternate()[i] = keys.Current()[order[i]];
            values.Alternate()[i] = values.Current()[order[i]];
        }
        std::fill_n(static_cast<char *>(scratch), needed, 1);
    });
    keys.flip();
    values.flip();
    return cudaSuccess;
}

} // namespace DeviceRadixSort
} // namespace THRUST_CUB_WRAPPED_NAMESPACE::cub
