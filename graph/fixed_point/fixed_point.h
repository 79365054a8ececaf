/* The drivers behind <barge/fixed_point.h>: Anderson mixing for fixed points (mixing.c), and Arnoldi's method for
 * leading eigenvectors (arnoldi.c). Both are written over sweeps and a few passes on vectors, so they serve any number
 * of ranks and either processor. */
#ifndef BARGE_GRAPH_FIXED_POINT_H
#define BARGE_GRAPH_FIXED_POINT_H

#include <barge/fixed_point.h>

#endif
