/* Restarted Anderson mixing: after a few strides of one or more steps, the iterate becomes that blend of their results
 * whose changes come closest to cancelling. Blending after every step would triple the memory traffic of each. */
#ifndef BARGE_PAGERANK_MIXING_H
#define BARGE_PAGERANK_MIXING_H

#include <barge/base.h>

enum { MIXED_STRIDES = 4 };

/* Given the inner products of the changes, finds weights that sum to 1 and minimise the blended change. False if
 * single precision could not carry them. */
bool barge_mixing_weights(double products[MIXED_STRIDES][MIXED_STRIDES], float weights[MIXED_STRIDES]);

#endif
