/* Finding vertices by id, name or label (<barge/vertices.h> and <barge/names.h>), and the tools for it that others use
 * too: a table that numbers names, and routes that take questions to ranks and bring the answers back. */
#ifndef BARGE_GRAPH_IDS_H
#define BARGE_GRAPH_IDS_H

#include "base/base.h"
#include "name_table.h"
#include "route.h"

#include <barge/names.h>

/* Put before the declaration of a barge_text_list, to release it when it goes out of scope. */
#define SCOPED_TEXTS __attribute__((cleanup(barge_text_list_release)))

/* Collective. barge_graph_locate, except that an unknown id is just BARGE_NOWHERE. */
barge_status barge_graph_locate_any(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses);

/* Collective. A place numbers a vertex among all, from 0 and rank after rank. Given this rank's `count` of vertices,
 * this gives each rank's first place, and their total. The caller frees `*firsts`, on failure too. */
barge_status barge_first_places(barge_context *context, uint64_t count, uint64_t **firsts);

/* Collective. Sets each slot's place among all vertices in order of id. Errors: ARGUMENT, MEMORY. Cost: a sort. */
BARGE_INTERNAL barge_status barge_graph_places(const barge_graph *graph, uint64_t *places);

/* Collective. What to print for each of `ids`: its label, if `labels` may be used, or else its name, or else nothing.
 * The caller owns `texts`. Errors and cost: as barge_graph_lookup. */
BARGE_INTERNAL barge_status barge_graph_captions(barge_graph *graph, const uint64_t *ids, size_t count, bool labels,
                                                 barge_text_list *texts);

/* For the end of a message: ` (did you mean "Jazz"?)`, or nothing if no name or label is near. */
typedef struct suggestion {
    char text[448];
} suggestion;

/* Collective. Tells all ranks what on `side` is nearest to the `unknown` text of rank `asker`. Cost: linear in the
 * names. */
BARGE_INTERNAL barge_status barge_graph_suggest(const barge_graph *graph, barge_vertex_side side, int asker,
                                                barge_text unknown, suggestion *made);

/* What has come for this rank's vertices, in order of the rank that sent it. */
typedef struct delivery {
    size_t count;
    barge_address *addresses;
    void *values;
} delivery;

/* Put before the declaration of a delivery, which starts as {0}, to release it when it goes out of scope. */
#define SCOPED_DELIVERY __attribute__((cleanup(barge_delivery_release)))

void barge_delivery_release(delivery *arrived);

/* Local. A route for questions about the vertices at `addresses`. */
route barge_route_to_owners(barge_context *context, const barge_address *addresses, size_t count);

/* Collective. Sends `size` bytes, which may be 0, to each of `addresses` that is not BARGE_NOWHERE. */
barge_status barge_deliver(const barge_graph *graph, const barge_address *addresses, const void *values, size_t size,
                           size_t count, delivery *arrived);

/* Collective. The same for one `mark`, which the vertices get in `marks`, by slot. */
barge_status barge_mark_vertices(const barge_graph *graph, const barge_address *addresses, size_t count, bool mark,
                                 bool *marks);

/* Collective. The same for texts. A slot gets the last that is sent to it, or an empty one. The caller owns `by_slot`,
 * on failure too. */
barge_status barge_deliver_texts(const barge_graph *graph, const barge_address *addresses, const barge_text *texts,
                                 size_t count, barge_text_list *by_slot);

/* Local. Null is ignored. */
void barge_id_lookup_destroy(struct id_lookup *lookup);

/* Collective. Replaces the graph's labels by copies of `labels`, for the vertices at `addresses`; any rank may label
 * any vertex. Errors: ARGUMENT, MEMORY. Cost: an alltoallv. */
BARGE_INTERNAL barge_status barge_graph_label(barge_graph *graph, const barge_address *addresses,
                                              const barge_text *labels, size_t count);

#endif
