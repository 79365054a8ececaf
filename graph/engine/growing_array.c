/* The slow path of a growing array. */
#include <barge/detail/growing_array.h>

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

enum { FIRST_CAPACITY = 32 };

bool barge_array_grow(barge_context *context, barge_growing_array *array, size_t size, size_t more) {
    if (array->count + more <= array->capacity) return true;
    const size_t capacity = barge_max(barge_max(2 * array->capacity, array->count + more), FIRST_CAPACITY);
    void *items = barge_failed(context) ? NULL : barge_allocate(context, capacity, size);
    if (!items) return false;
    if (array->count > 0) memcpy(items, array->items, array->count * size);
    barge_free(array->items);
    array->items = items;
    array->capacity = capacity;
    return true;
}
