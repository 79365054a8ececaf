/* The partitioners of <barge/partition.h>, and a measure of any partition. They only choose owners; the `build` module
 * moves the vertices. */
#ifndef BARGE_GRAPH_PARTITION_H
#define BARGE_GRAPH_PARTITION_H

#include <barge/partition.h>

#endif
