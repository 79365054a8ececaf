/* The taking side of the radix heap in <barge/detail/radix_queue.h>. Failures are recorded. */
#ifndef BARGE_ENGINE_RADIX_QUEUE_H
#define BARGE_ENGINE_RADIX_QUEUE_H

#include <barge/detail/radix_queue.h>

/* The lowest key, or UINT64_MAX if there is none. */
uint64_t barge_queue_lowest(const barge_radix_queue *queue);

/* A key below which there are about `wanted` entries, and at most twice as many; UINT64_MAX if that is all of them. It
 * lies between two buckets, in any queue with this base or a later one. */
uint64_t barge_queue_boundary(const barge_radix_queue *queue, size_t wanted);

/* Raises the base to a key that is not above the lowest. */
void barge_queue_rebase(barge_context *context, barge_radix_queue *queue, uint64_t base);

/* Moves the targets of all buckets whose lowest key is at most `last` to the end of `taken`, lowest buckets first. */
void barge_queue_take(barge_context *context, barge_radix_queue *queue, uint64_t last, barge_growing_array *taken);

void barge_queue_release(barge_radix_queue *queue);

#endif
