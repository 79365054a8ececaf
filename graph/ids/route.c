/* A stable counting sort groups the questions by rank. Answers come back in that order, so they need no tags. */
#include "route.h"

#include "comm/comm.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <string.h>

route barge_route_plan(barge_context *context, size_t count, route_fn *rank_of, const void *user) {
    const size_t ranks = (size_t)barge_ranks(context);
    route path = {.context = context,
                  .count = count,
                  .places = barge_allocate(context, count, sizeof(size_t)),
                  .counts = barge_allocate_zeroed(context, 2 * ranks, sizeof(uint64_t))};
    if (barge_failed(context)) return path;
    path.asked_counts = path.counts + ranks;

    /* Each question's rank waits where its place will be, and the cursors where the counts that arrive will be. */
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) {
        path.places[i] = ranks > 1 ? rank_of(i, user) : 0;
        BARGE_ASSERT(path.places[i] < ranks);
    }
    for (size_t i = 0; i < count; i++) path.counts[path.places[i]]++;
    uint64_t *cursors = path.asked_counts;
    barge_scan(path.counts, ranks, cursors);
    for (size_t i = 0; i < count; i++) path.places[i] = cursors[path.places[i]]++;
    return path;
}

void barge_route_release(route *path) {
    barge_free(path->places);
    barge_free(path->counts);
}

/* Returns a copy in order of rank, or null after a failure. */
static void *group(const route *path, const void *items, size_t size) {
    if (barge_failed(path->context)) return NULL;
    char *grouped = barge_allocate(path->context, path->count, size);
    if (!grouped) return NULL;
    for (size_t i = 0; i < path->count; i++)
        memcpy(grouped + path->places[i] * size, (const char *)items + i * size, size);
    return grouped;
}

static void ungroup(const route *path, const void *grouped, size_t size, void *items) {
    for (size_t i = 0; i < path->count; i++)
        memcpy((char *)items + i * size, (const char *)grouped + path->places[i] * size, size);
}

barge_status barge_route_ask(route *path, const void *questions, size_t size, void **asked) {
    BARGE_SCOPED void *grouped = group(path, questions, size);
    BARGE_TRY(barge_alltoallv(path->context, grouped, path->counts, size, asked, path->asked_counts));
    path->asked = 0;
    for (int rank = 0; rank < barge_ranks(path->context); rank++) path->asked += path->asked_counts[rank];
    return BARGE_OK;
}

barge_status barge_route_ask_texts(route *path, const barge_text *questions, barge_text_list *asked) {
    BARGE_SCOPED barge_text *grouped = group(path, questions, sizeof *questions);
    BARGE_TRY(barge_texts_alltoallv(path->context, grouped, path->counts, asked, path->asked_counts));
    path->asked = asked->count;
    return BARGE_OK;
}

barge_status barge_route_answer(const route *path, const void *answers, size_t size, void *found) {
    BARGE_SCOPED void *grouped = NULL;
    BARGE_TRY(barge_alltoallv(path->context, answers, path->asked_counts, size, &grouped, NULL));
    ungroup(path, grouped, size, found);
    return BARGE_OK;
}

barge_status barge_route_answer_texts(const route *path, const barge_text *answers, barge_text_list *found) {
    BARGE_SCOPED barge_text *items = barge_allocate(path->context, path->count, sizeof *items);
    BARGE_TRY(barge_texts_alltoallv(path->context, answers, path->asked_counts, found, NULL));
    ungroup(path, found->items, sizeof *items, items);
    barge_free(found->items);
    found->items = items;
    items = NULL;
    return BARGE_OK;
}
