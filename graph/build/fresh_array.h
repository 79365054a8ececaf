/* A new array that several threads are about to write side by side. If they fault on a huge page at once, the kernel
 * clears one for each of them, and keeps only the first. Here one thread touches each page, and the others wait. */
#ifndef BARGE_FRESH_ARRAY_H
#define BARGE_FRESH_ARRAY_H

#include "util/util.h"

#include <barge/context.h>

#include <stdatomic.h>

typedef struct fresh_array {
    char *items;
    size_t item_size;
    atomic_uchar *states; /* per huge page */
} fresh_array;

/* Local. `items` may be null, for an array that will not be touched. A failure is recorded. */
fresh_array barge_fresh_array(barge_context *context, void *items, size_t count, size_t size);
void barge_fresh_release(fresh_array *array);

#define SCOPED_FRESH __attribute__((cleanup(barge_fresh_release)))

/* Returns once the items in `runs` have their memory. A thread calls it before it writes any of them. */
void barge_fresh_touch(const fresh_array *array, const barge_range *runs, size_t count);

#endif
