/** \file
 * Vertices that go by text.
 *
 * If any rank gives a builder a name, all vertices are named, integers by their decimal digits. Each vertex's id is
 * then its name's place in byte order. Labels are a second text per vertex, for display, and need not be unique. */
#ifndef BARGE_NAMES_H
#define BARGE_NAMES_H

#include <barge/texts.h>
#include <barge/vertices.h>

/** Local. Like barge_builder_add; `ends` holds each edge's source and then its target. Names are copied, and may have
 * up to 4 GiB. Errors: also LIMIT for 2^32 names on one rank. */
BARGE_API barge_status barge_builder_add_named(barge_builder *builder, int worker, const barge_text *ends,
                                               const double *weights, size_t count);

/** Local. Like barge_builder_add_vertices. */
BARGE_API barge_status barge_builder_add_named_vertices(barge_builder *builder, int worker, const barge_text *names,
                                                        size_t count);

/** Local, constant time. The names by slot, or null if the graph has none; the graph owns them. */
BARGE_API const barge_text *barge_graph_names(const barge_graph *graph);

/** Local, constant time. The same for the labels. */
BARGE_API const barge_text *barge_graph_labels(const barge_graph *graph);

/** Collective. Finds the vertices with these names, or these ids in decimal, or else these labels; the rank of one that
 * is not there is BARGE_NOWHERE. Errors: ARGUMENT, MEMORY, and INPUT for a label that several vertices have. Cost: in a
 * graph of unlabelled integers as barge_graph_locate; otherwise an alltoallv of all the graph's names, so ask for many
 * at once. */
BARGE_API barge_status barge_graph_find(barge_graph *graph, const barge_text *texts, size_t count,
                                        barge_address *addresses);

/** Collective. The same among the targets of a bipartite graph, or else among its sources, where barge_graph_find
 * looks. Ids are as they were given. Any other graph has one side, which this searches. */
BARGE_API barge_status barge_graph_find_on(barge_graph *graph, barge_vertex_side side, const barge_text *texts,
                                           size_t count, barge_address *addresses);

#endif
