/** \file
 * Allocation that reports exhaustion as an agreed error, and puts large arrays on huge pages.
 * All calls are local and may come from any thread. */
#ifndef BARGE_MEMORY_H
#define BARGE_MEMORY_H

#include <barge/context.h>

/** Room for `count` items of `size` bytes, aligned to 64; never null for zero items. On failure, records
 * BARGE_ERROR_MEMORY and returns null. The caller frees it with barge_free. */
BARGE_API void *barge_allocate(barge_context *context, size_t count, size_t size);

/** The same, filled with zeros. */
BARGE_API void *barge_allocate_zeroed(barge_context *context, size_t count, size_t size);

/** Null is ignored. */
BARGE_API void barge_free(void *memory);

/** Put before the declaration of a pointer from barge_allocate, to free it when it goes out of scope:
 * `BARGE_SCOPED double *sums = barge_allocate(context, count, sizeof *sums);` */
#define BARGE_SCOPED __attribute__((cleanup(barge_free_variable)))

// For BARGE_SCOPED alone.
static inline void barge_free_variable(void *variable) {
    void *memory;
    __builtin_memcpy(&memory, variable, sizeof memory);
    barge_free(memory);
}

#endif
