#include "route.h"
#include "comm/comm.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/memory.h>

route barge_route_plan(barge_context *context, size_t count, route_fn *rank_of, const void *user) {
    const size_t ranks = (size_t)barge_ranks(context);
    route path = {context, count, .places = barge_allocate(context, count, sizeof(size_t)),
                  .counts = barge_allocate_zeroed(context, 2 * ranks, sizeof(uint64_t))};
    if (barge_failed(context)) return path;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) path.places[i] = ranks > 1 ? rank_of(i, user) : 0;
    uint64_t *cursors = path.asked_counts = path.counts + ranks;
    for (size_t i = 0; i < count; i++) path.counts[path.places[i]]++;
    for (size_t rank = 1; rank < ranks; rank++) cursors[rank] = cursors[rank - 1] + path.counts[rank - 1];
    for (size_t i = 0; i < count; i++) path.places[i] = cursors[path.places[i]]++;
    return path;
}

void barge_route_release(route *path) {
    barge_free(path->places);
    barge_free(path->counts);
}

static void *group(const route *path, const char *items, size_t size) {
    char *grouped = barge_failed(path->context) ? NULL : barge_allocate(path->context, path->count, size);
    for (size_t i = 0; grouped && i < path->count; i++)
        memcpy(grouped + path->places[i] * size, items + i * size, size);
    return grouped;
}

static void ungroup(const route *path, const char *grouped, size_t size, char *items) {
    for (size_t i = 0; i < path->count; i++) memcpy(items + i * size, grouped + path->places[i] * size, size);
}

barge_status barge_route_ask(route *path, const void *questions, size_t size, void **asked) {
    void *grouped = group(path, questions, size);
    const barge_status status = barge_alltoallv(path->context, grouped, path->counts, size, asked, path->asked_counts);
    for (int rank = 0; status == BARGE_OK && rank < barge_ranks(path->context); rank++)
        path->asked += path->asked_counts[rank];
    barge_free(grouped);
    return status;
}

barge_status barge_route_ask_texts(route *path, const barge_text *questions, barge_text_list *asked) {
    barge_text *grouped = group(path, (const char *)questions, sizeof *questions);
    const barge_status status = barge_texts_alltoallv(path->context, grouped, path->counts, asked, path->asked_counts);
    path->asked = asked->count;
    barge_free(grouped);
    return status;
}

barge_status barge_route_answer(const route *path, const void *answers, size_t size, void *found) {
    void *grouped = NULL;
    const barge_status status = barge_alltoallv(path->context, answers, path->asked_counts, size, &grouped, NULL);
    if (status == BARGE_OK) ungroup(path, grouped, size, found);
    barge_free(grouped);
    return status;
}

barge_status barge_route_answer_texts(const route *path, const barge_text *answers, barge_text_list *found) {
    barge_text *items = barge_allocate(path->context, path->count, sizeof *items);
    const barge_status status = barge_texts_alltoallv(path->context, answers, path->asked_counts, found, NULL);
    if (status == BARGE_OK) {
        ungroup(path, (const char *)found->items, sizeof *items, (char *)items);
        barge_text *grouped = found->items;
        found->items = items;
        items = grouped;
    }
    barge_free(items);
    return status;
}
