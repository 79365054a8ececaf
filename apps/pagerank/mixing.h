/* Restarted Anderson mixing: every few steps, the iterate becomes that blend of their results whose changes come
 * closest to cancelling. Blending after every step saves a few more steps, but triples the memory traffic of each. */
#ifndef BARGE_PAGERANK_MIXING_H
#define BARGE_PAGERANK_MIXING_H

#include <barge/base.h>

enum { MIXED_STEPS = 4 };

/* Given the inner products of the changes, finds weights that sum to 1 and minimise the blended change. False if
 * single precision could not carry them. */
bool barge_mixing_weights(double products[MIXED_STEPS][MIXED_STEPS], float weights[MIXED_STEPS]);

#endif
