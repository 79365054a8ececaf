/* Finding vertices by name or label, and labelling them. */
#include "ids.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/names.h>

#include <omp.h>

static const barge_address nowhere = {BARGE_NOWHERE, 0};

const barge_text *barge_graph_names(const barge_graph *graph) { return graph->names.items; }
const barge_text *barge_graph_labels(const barge_graph *graph) { return graph->labels.items; }

typedef struct text_spread {
    const barge_text *texts;
    uint32_t ranks;
} text_spread;

static uint32_t rank_by_hash(size_t index, const void *user) {
    const text_spread *spread = user;
    return (uint32_t)((barge_text_hash(spread->texts[index]) >> 40) % spread->ranks);
}

/* Answers `asked` from the vertices `offered`. Of several with one text, the first answers. */
static barge_address *match(barge_context *context, const barge_text_list *asked, const barge_text_list *offered,
                            const barge_address *offered_at) {
    name_table *table = barge_name_table_create(context);
    uint64_t *numbers = barge_allocate(context, barge_max(asked->count, 1) + offered->count, sizeof *numbers);
    barge_address *answers = barge_allocate(context, 2 * asked->count, sizeof *answers);
    const size_t questions = barge_failed(context) ? 0 : asked->count;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, questions))
    for (size_t first = 0; first < questions; first += NAME_BATCH)
        barge_name_table_intern(table, omp_get_thread_num(), asked->items + first,
                                barge_min(questions - first, NAME_BATCH), numbers + first);
    if (!barge_failed(context)) {
        barge_address *by_number = answers + questions;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, offered->count))
        for (size_t i = 0; i < offered->count; i++)
            numbers[questions + i] = barge_name_table_find(table, offered->items[i]);
        for (size_t i = 0; i < questions; i++) by_number[i] = nowhere;
        for (size_t i = offered->count; i-- > 0;)
            if (numbers[questions + i] < questions) by_number[numbers[questions + i]] = offered_at[i];
        for (size_t i = 0; i < questions; i++) answers[i] = by_number[numbers[i]];
    }
    barge_name_table_destroy(table);
    barge_free(numbers);
    return answers;
}

/* The questions and the vertices' own texts meet on the ranks that their hashes choose. */
static barge_status join(const barge_graph *graph, const barge_text *own, const barge_text *texts, size_t count,
                         barge_address *addresses) {
    barge_context *context = graph->context;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    barge_address *own_addresses = barge_allocate(context, graph->slots, sizeof *own_addresses), *answers = NULL;
    for (uint32_t slot = 0; own_addresses && slot < graph->slots; slot++)
        own_addresses[slot] = (barge_address){(uint32_t)barge_rank(context), slot};
    route questions = barge_route_plan(context, count, rank_by_hash, &(text_spread){texts, ranks});
    route offers = barge_route_plan(context, graph->slots, rank_by_hash, &(text_spread){own, ranks});
    barge_text_list asked = {0}, offered = {0};
    void *offered_at = NULL;
    barge_status status = barge_route_ask(&offers, own_addresses, sizeof *own_addresses, &offered_at);
    if (status == BARGE_OK) status = barge_route_ask_texts(&offers, own, &offered);
    if (status == BARGE_OK) status = barge_route_ask_texts(&questions, texts, &asked);
    if (status == BARGE_OK) {
        answers = match(context, &asked, &offered, offered_at);
        status = barge_route_answer(&questions, answers, sizeof *answers, addresses);
    }
    barge_route_release(&questions);
    barge_route_release(&offers);
    barge_text_list_release(&asked);
    barge_text_list_release(&offered);
    barge_free(own_addresses);
    barge_free(offered_at);
    barge_free(answers);
    return status;
}

static barge_status find_integers(barge_graph *graph, const barge_text *texts, size_t count, barge_address *addresses) {
    uint64_t *ids = barge_allocate_zeroed(graph->context, count, sizeof *ids), unused = 0;
    for (size_t i = 0; ids && i < count; i++) barge_text_to_integer(texts[i], &ids[i]);
    const barge_status status = barge_graph_locate_any(graph, ids, count, addresses);
    for (size_t i = 0; status == BARGE_OK && i < count; i++)
        if (!barge_text_to_integer(texts[i], &unused)) addresses[i] = nowhere;
    barge_free(ids);
    return status;
}

static barge_status find_rest_by_label(const barge_graph *graph, const barge_text *texts, size_t count,
                                       barge_address *addresses) {
    barge_address *by_label = barge_allocate(graph->context, count, sizeof *by_label);
    const barge_status status = join(graph, graph->labels.items, texts, count, by_label);
    for (size_t i = 0; status == BARGE_OK && i < count; i++)
        if (addresses[i].rank == BARGE_NOWHERE) addresses[i] = by_label[i];
    barge_free(by_label);
    return status;
}

barge_status barge_graph_find(barge_graph *graph, const barge_text *texts, size_t count, barge_address *addresses) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    const bool complete = count == 0 || (texts && addresses);
    if (!complete) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    barge_status status = barge_agree(graph->context, __func__);
    if (status != BARGE_OK || !complete) return status;
    status = graph->names.items ? join(graph, graph->names.items, texts, count, addresses)
                                : find_integers(graph, texts, count, addresses);
    return status == BARGE_OK && graph->labels.items ? find_rest_by_label(graph, texts, count, addresses) : status;
}

static uint32_t rank_of_address(size_t index, const void *addresses) {
    return ((const barge_address *)addresses)[index].rank;
}

barge_status barge_graph_label(barge_graph *graph, const barge_address *addresses, const barge_text *labels,
                               size_t count) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    for (size_t i = 0; i < count && !barge_failed(context); i++)
        if (!addresses || !labels || addresses[i].rank >= (uint32_t)barge_ranks(context))
            barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null, or an address is nowhere", __func__);
    route path = barge_route_plan(context, count, rank_of_address, addresses);
    barge_text_list arrived = {0},
                    by_slot = {barge_allocate_zeroed(context, graph->slots, sizeof(barge_text)), graph->slots, NULL};
    void *places = NULL;
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK) status = barge_route_ask(&path, addresses, sizeof *addresses, &places);
    if (status == BARGE_OK) status = barge_route_ask_texts(&path, labels, &arrived);
    for (size_t i = 0; i < arrived.count; i++) {
        const uint32_t slot = ((const barge_address *)places)[i].slot;
        if (slot < graph->slots)
            by_slot.items[slot] = arrived.items[i];
        else
            barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: there is no slot %u on rank %d", __func__, slot,
                       barge_rank(context));
    }
    by_slot.storage = arrived.storage;
    if (status == BARGE_OK) status = barge_agree(context, __func__);
    barge_text_list_release(status == BARGE_OK ? &graph->labels : &by_slot);
    if (status == BARGE_OK) graph->labels = by_slot;
    graph->summary.labelled = graph->labels.items != NULL;
    barge_free(arrived.items);
    barge_free(places);
    barge_route_release(&path);
    return status;
}
