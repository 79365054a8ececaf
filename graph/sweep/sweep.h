/* Sweeps, which carry a value along every edge and combine what reaches each vertex, on the CPU or a GPU. The graph's
 * fingerprint (<barge/checkpoint.h>) is one such sweep. */
#ifndef BARGE_GRAPH_SWEEP_H
#define BARGE_GRAPH_SWEEP_H

#include <barge/sweep.h>

#endif
