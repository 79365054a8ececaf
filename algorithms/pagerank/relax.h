/* Symmetric Gauss-Seidel within a patch. Its edges are in order of source, so running through the forward ones passes
 * on each score only once it is complete, with no branch; the backward ones do the same in reverse. What the backward
 * edges brought is kept for the next step, so every edge is still used only once in each. */
#ifndef BARGE_PAGERANK_RELAX_H
#define BARGE_PAGERANK_RELAX_H

#include <barge/sweep.h>

/* All arrays are for the patch's slots. */
typedef struct relaxation {
    float damping;
    float *outgoing;    /* out-degrees or out-weights, but 1 for none; it is spoilt */
    float *inflow;      /* from outside the patch; it becomes the new shares */
    float *from_behind; /* what the backward edges brought */
    const float *stale; /* if not null, the shares from which that must first be worked out again */
} relaxation;

void barge_relax_patch(const barge_patch *patch, relaxation work);

#endif
