/* Finds the name or label that is nearest to one that the graph lacks. Each rank compares all of its own, which is
 * affordable because it is done once, for an error message. */
#include "ids.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

enum { LONGEST_SUGGESTED = 400 }; /* in bytes, so that the name fits a message */

typedef struct near_name {
    size_t distance, size;
    char bytes[LONGEST_SUGGESTED];
} near_name;

static barge_text text_in(const near_name *name) { return (barge_text){.bytes = name->bytes, .size = name->size}; }

/* Ties go by byte order, so that the answer does not depend on the ranks. */
static void consider(near_name *best, barge_text name, size_t distance) {
    if (distance > best->distance) return;
    if (distance == best->distance && best->size > 0 && barge_text_compare(name, text_in(best)) >= 0) return;
    best->distance = distance;
    best->size = name.size;
    memcpy(best->bytes, name.bytes, name.size);
}

static void consider_all(near_name *best, const barge_graph *graph, barge_vertex_side side,
                         const barge_text_list *names, barge_text wanted) {
    for (size_t i = 0; i < names->count; i++) {
        const barge_text name = names->items[i];
        if (name.size == 0 || name.size > LONGEST_SUGGESTED || !is_on_side(graph, graph->ids[i], side)) continue;
        consider(best, name, barge_edit_distance(wanted, name, best->distance));
    }
}

static void keep_nearer(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    const near_name *other = from;
    if (other->size > 0) consider(into, text_in(other), other->distance);
}

barge_status barge_graph_suggest(const barge_graph *graph, barge_vertex_side side, int asker, barge_text unknown,
                                 suggestion *made) {
    *made = (suggestion){.text = ""};
    near_name wanted = {0};
    if (barge_rank(graph->context) == asker && unknown.size > 0 && unknown.size <= LONGEST_SUGGESTED)
        consider(&wanted, unknown, 0);
    BARGE_TRY(barge_broadcast(graph->context, asker, &wanted, sizeof wanted));
    if (wanted.size == 0) return BARGE_OK;

    /* With more than half of its bytes changed, it would be another word. */
    near_name best = {.distance = wanted.size / 2};
    consider_all(&best, graph, side, &graph->names, text_in(&wanted));
    consider_all(&best, graph, side, &graph->labels, text_in(&wanted));
    BARGE_TRY(barge_reduce_with(graph->context, &best, 1, sizeof best, keep_nearer, NULL));
    if (best.size > 0) BARGE_APPEND(made->text, " (did you mean \"%.*s\"?)", (int)best.size, best.bytes);
    return BARGE_OK;
}
