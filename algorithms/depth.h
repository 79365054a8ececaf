/* The search for the fewest edges from the vertex whose id is the parameter. */
#ifndef BARGE_ALGORITHMS_DEPTH_H
#define BARGE_ALGORITHMS_DEPTH_H

#include <barge/algorithms.h>

typedef uint32_t depth_label;
BARGE_FN depth_label depth_unreached(void) { return BARGE_UNREACHED; }
BARGE_FN depth_label depth_start(barge_vertex v) {
    return v.id == *(const uint64_t *)v.parameters ? 0 : BARGE_UNREACHED;
}
BARGE_FN depth_label depth_along(depth_label depth, double weight BARGE_UNUSED, const void *root BARGE_UNUSED) {
    return depth + 1;
}
#define BARGE_SEARCH depth
#include <barge/search.inc>

#endif
