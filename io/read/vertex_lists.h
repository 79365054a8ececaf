/* Matching the rows of a vertex table with a graph's vertices. */
#ifndef BARGE_VERTEX_LISTS_H
#define BARGE_VERTEX_LISTS_H

#include "ids/ids.h"
#include "inputs.h"
#include "read.h"

/* Collective. Reads a file in which an id that is missing or rounded is simply no vertex of the graph. */
barge_status barge_vertex_rows_read(const barge_graph *graph, const char *path, table_role role,
                                    const barge_read_options *options, vertex_table *table);

/* Collective. The same for rows that give numbers to the vertices. */
barge_status barge_vertex_values_read(const barge_graph *graph, const char *path, vertex_table *table);

/* Collective. Takes each row's number, as a double, to its vertex. */
barge_status barge_vertex_values_deliver(barge_graph *graph, const char *path, const vertex_table *table,
                                         vertex_search search, delivery *arrived, search_tally *tally);

/* Collective. Finds the vertex of each row of `table`, which was read from `path`. One that is skipped is at
 * BARGE_NOWHERE. Where both sides are searched, a source comes before a target. Errors: INPUT, MEMORY. */
barge_status barge_vertex_rows_find(barge_graph *graph, const char *path, const vertex_table *table,
                                    vertex_search search, barge_address *addresses, search_tally *tally);

#endif
