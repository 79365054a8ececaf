/* Union-find over a graph's vertices, on many threads and ranks. */
#ifndef BARGE_GRAPH_UNION_FIND_H
#define BARGE_GRAPH_UNION_FIND_H

#include <barge/sets.h>

#endif
