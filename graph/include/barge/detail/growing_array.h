/* An array that one thread appends to. It starts as zeros, and its owner frees `items` with barge_free. */
#ifndef BARGE_DETAIL_GROWING_ARRAY_H
#define BARGE_DETAIL_GROWING_ARRAY_H

#include <barge/context.h>

typedef struct barge_growing_array {
    void *items;
    size_t count, capacity;
} barge_growing_array;

/* Makes room for `more` items of `size` bytes. False, having recorded MEMORY, if it cannot. */
BARGE_API bool barge_array_grow(barge_context *context, barge_growing_array *array, size_t size, size_t more);

static inline void barge_array_add_target(barge_context *context, barge_growing_array *array, uint32_t target) {
    if (__builtin_expect(array->count < array->capacity, 1) || barge_array_grow(context, array, sizeof target, 1))
        ((uint32_t *)array->items)[array->count++] = target;
}

#endif
