/* The rankings of <barge/centrality.h>, which come from the adjacency matrix's spectrum. They use promised headers
 * alone. */
#ifndef BARGE_SPECTRAL_H
#define BARGE_SPECTRAL_H

#include <barge/centrality.h>

/* Local. The largest Katz alpha of three digits that converges, for a graph with this largest eigenvalue. */
BARGE_INTERNAL double barge_largest_alpha(double eigenvalue);

#endif
