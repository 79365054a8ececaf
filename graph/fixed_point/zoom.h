/* A shortcut for a symmetric step whose leading eigenvector lies in a small part of the graph. */
#ifndef BARGE_FIXED_POINT_ZOOM_H
#define BARGE_FIXED_POINT_ZOOM_H

#include <barge/fixed_point.h>

/* Collective. Solves the problem of `options` on the surroundings of the vertices whose `values` are at least
 * `least_value`, and puts the result in `values`. If those surroundings are no small part of the graph, `eigenvalue` is
 * 0 and `values` stay. Errors: those of barge_leading_vector, but for NOT_CONVERGED. */
barge_status barge_zoom_in(barge_graph *graph, barge_leading_options options, double least_value, double *values,
                           double *eigenvalue);

#endif
