/* Finding vertices by id, name or label (<barge/vertices.h> and <barge/names.h>), and the tools for it that others use
 * too: tables that number sparse ids and names, and routes that take questions to ranks and bring the answers back. */
#ifndef BARGE_GRAPH_IDS_H
#define BARGE_GRAPH_IDS_H

#include "base/base.h"
#include "id_table.h"
#include "name_table.h"
#include "route.h"

/* Collective. barge_graph_locate, except that an unknown id is just BARGE_NOWHERE. */
barge_status barge_graph_locate_any(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses);

/* Local. Null is ignored. */
void barge_id_lookup_destroy(struct id_lookup *lookup);

#endif
