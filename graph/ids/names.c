/* Finds vertices by name or label, and labels them. Finding is a distributed hash join: the questions and the vertices'
 * own texts meet on the ranks that their hashes choose. */
#include "ids.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>

static const barge_address nowhere = {.rank = BARGE_NOWHERE};

/* The answer for a label that several vertices have. */
static const barge_address several = {.rank = BARGE_NOWHERE, .slot = 1};

typedef struct text_spread {
    const barge_text *texts;
    uint32_t ranks;
} text_spread;

/* It takes bits of the hash by which a name table does not place its entries. */
static uint32_t rank_by_hash(size_t index, const void *user) {
    const text_spread *spread = user;
    return (uint32_t)((barge_text_hash(spread->texts[index]) >> 40) % spread->ranks);
}

static route plan_by_hash(barge_context *context, const barge_text *texts, size_t count) {
    const text_spread spread = {.texts = texts, .ranks = (uint32_t)barge_ranks(context)};
    return barge_route_plan(context, count, rank_by_hash, &spread);
}

static void destroy_table_variable(name_table **table) { barge_name_table_destroy(*table); }

/* Answers `asked` from the vertices `offered`. */
static void match(barge_context *context, const barge_text_list *asked, const barge_text_list *offered,
                  const barge_address *offered_at, barge_address *answers) {
    const size_t questions = asked->count;
    __attribute__((cleanup(destroy_table_variable))) name_table *table = barge_name_table_create(context);
    BARGE_SCOPED uint64_t *asked_numbers = barge_allocate(context, questions, sizeof *asked_numbers);
    BARGE_SCOPED uint64_t *offered_numbers = barge_allocate(context, offered->count, sizeof *offered_numbers);
    if (barge_failed(context)) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, questions))
    for (size_t first = 0; first < questions; first += NAME_BATCH)
        barge_name_table_intern(table, omp_get_thread_num(), asked->items + first,
                                barge_min(questions - first, NAME_BATCH), asked_numbers + first);
    const size_t numbers = barge_name_table_numbers(table);
    BARGE_SCOPED barge_address *by_number = barge_allocate(context, numbers, sizeof *by_number);
    if (barge_failed(context)) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, offered->count))
    for (size_t i = 0; i < offered->count; i++) offered_numbers[i] = barge_name_table_find(table, offered->items[i]);

    for (size_t number = 0; number < numbers; number++) by_number[number] = nowhere;
    for (size_t i = 0; i < offered->count; i++) {
        const uint64_t number = offered_numbers[i];
        if (number >= numbers || offered_at[i].rank == BARGE_NOWHERE) continue;
        const bool is_first = by_number[number].rank == BARGE_NOWHERE && by_number[number].slot != several.slot;
        by_number[number] = is_first ? offered_at[i] : several;
    }
    for (size_t i = 0; i < questions; i++) answers[i] = by_number[asked_numbers[i]];
}

/* Looks for `texts` among `own`, which has a text for each slot. */
static barge_status join(const barge_graph *graph, barge_vertex_side side, const barge_text *own,
                         const barge_text *texts, size_t count, barge_address *addresses) {
    barge_context *context = graph->context;
    BARGE_SCOPED barge_address *own_addresses = barge_allocate(context, graph->slots, sizeof *own_addresses);
    if (own_addresses)
        for (uint32_t slot = 0; slot < graph->slots; slot++)
            own_addresses[slot] = is_on_side(graph, graph->ids[slot], side)
                                      ? (barge_address){.rank = (uint32_t)barge_rank(context), .slot = slot}
                                      : nowhere;

    SCOPED_ROUTE route offers = plan_by_hash(context, own, graph->slots);
    BARGE_SCOPED void *offered_at = NULL;
    SCOPED_TEXTS barge_text_list offered = {0};
    BARGE_TRY(barge_route_ask(&offers, own_addresses, sizeof *own_addresses, &offered_at));
    BARGE_TRY(barge_route_ask_texts(&offers, own, &offered));

    SCOPED_ROUTE route questions = plan_by_hash(context, texts, count);
    SCOPED_TEXTS barge_text_list asked = {0};
    BARGE_TRY(barge_route_ask_texts(&questions, texts, &asked));

    BARGE_SCOPED barge_address *answers = barge_allocate(context, asked.count, sizeof *answers);
    match(context, &asked, &offered, offered_at, answers);
    return barge_route_answer(&questions, answers, sizeof *answers, addresses);
}

static bool read_id(const barge_graph *graph, barge_vertex_side side, barge_text text, uint64_t *id) {
    if (!barge_text_to_integer(text, id)) return false;
    if (!graph->summary.bipartite) return true;
    if (*id > INT64_MAX) return false;
    *id = id_on_side(*id, side);
    return true;
}

static barge_status find_integers(barge_graph *graph, barge_vertex_side side, const barge_text *texts, size_t count,
                                  barge_address *addresses) {
    BARGE_SCOPED uint64_t *ids = barge_allocate_zeroed(graph->context, count, sizeof *ids);
    if (ids) {
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, count))
        for (size_t i = 0; i < count; i++) read_id(graph, side, texts[i], &ids[i]);
    }
    BARGE_TRY(barge_graph_locate_any(graph, ids, count, addresses));
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, count))
    for (size_t i = 0; i < count; i++) {
        uint64_t id = 0;
        if (!read_id(graph, side, texts[i], &id)) addresses[i] = nowhere;
    }
    return BARGE_OK;
}

static barge_status find_rest_by_label(const barge_graph *graph, barge_vertex_side side, const barge_text *texts,
                                       size_t count, barge_address *addresses) {
    BARGE_SCOPED barge_address *by_label = barge_allocate(graph->context, count, sizeof *by_label);
    BARGE_TRY(join(graph, side, graph->labels.items, texts, count, by_label));
    for (size_t i = 0; i < count; i++) {
        if (addresses[i].rank != BARGE_NOWHERE || texts[i].size == 0) continue;
        addresses[i] = by_label[i];
        if (by_label[i].rank == BARGE_NOWHERE && by_label[i].slot == several.slot)
            barge_fail(graph->context, BARGE_ERROR_INPUT,
                       "\"%.*s\" is the label of several vertices; give the id of one",
                       (int)barge_min(texts[i].size, BARGE_MESSAGE_BYTES / 2), texts[i].bytes);
    }
    return barge_agree(graph->context, "barge_graph_find");
}

barge_status barge_graph_find_on(barge_graph *graph, barge_vertex_side side, const barge_text *texts, size_t count,
                                 barge_address *addresses) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (side != BARGE_TARGET_SIDE) side = BARGE_SOURCE_SIDE;
    if (count > 0 && (!texts || !addresses)) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "barge_graph_find: an argument is null");
        return barge_agree(graph->context, "barge_graph_find");
    }
    BARGE_TRY(barge_agree(graph->context, "barge_graph_find"));
    if (graph->summary.named)
        BARGE_TRY(join(graph, side, graph->names.items, texts, count, addresses));
    else
        BARGE_TRY(find_integers(graph, side, texts, count, addresses));
    return graph->summary.labelled ? find_rest_by_label(graph, side, texts, count, addresses) : BARGE_OK;
}

barge_status barge_graph_find(barge_graph *graph, const barge_text *texts, size_t count, barge_address *addresses) {
    return barge_graph_find_on(graph, BARGE_SOURCE_SIDE, texts, count, addresses);
}

static bool are_somewhere(const barge_context *context, const barge_address *addresses, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (addresses[i].rank >= (uint32_t)barge_ranks(context)) return false;
    return true;
}

barge_status barge_graph_label(barge_graph *graph, const barge_address *addresses, const barge_text *labels,
                               size_t count) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    if (count > 0 && (!addresses || !labels || !are_somewhere(context, addresses, count)))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null, or an address is nowhere", __func__);
    BARGE_TRY(barge_agree(context, __func__));
    SCOPED_TEXTS barge_text_list by_slot = {0};
    BARGE_TRY(barge_deliver_texts(graph, addresses, labels, count, &by_slot));
    barge_text_list_release(&graph->labels);
    graph->labels = by_slot;
    graph->summary.labelled = true;
    memset(&by_slot, 0, sizeof by_slot);
    return BARGE_OK;
}
