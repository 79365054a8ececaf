#ifndef BARGE_SORT_INTERNAL_H
#define BARGE_SORT_INTERNAL_H

#include "sort/sort.h"

/* On the calling thread, with `spare` as large as `pairs`. */
void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count);

#endif
