/* The sort of pairs, for a caller that is itself one thread of a team. */
#ifndef BARGE_SORT_SERIAL_H
#define BARGE_SORT_SERIAL_H

#include "sort.h"

/* On the calling thread, with `spare` as large as `pairs`. */
void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count);

#endif
