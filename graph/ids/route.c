/* A stable counting sort groups the questions by rank. Answers come back in that order, so they need no tags. A rank
 * that is alone has nothing to group, and only copies. */
#include "route.h"

#include "comm/comm.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <string.h>

enum { CURSORS_A_LINE = 8 }; /* threads must not share a cache line of them */

static void find_places(route *path, route_fn *rank_of, const void *user) {
    barge_context *context = path->context;
    const size_t ranks = (size_t)barge_ranks(context), parts = (size_t)barge_team(context, path->count);
    const size_t stride = barge_divide_up(ranks, CURSORS_A_LINE) * CURSORS_A_LINE;
    BARGE_SCOPED uint64_t *cursors = barge_allocate_zeroed(context, parts * stride, sizeof *cursors);
    size_t *places = path->places = barge_allocate(context, path->count, sizeof *places);
    if (barge_failed(context)) return;
#pragma omp parallel num_threads(parts)
    {
        /* Each question's rank waits where its place will be. */
#pragma omp for
        for (size_t part = 0; part < parts; part++) {
            const barge_range own = barge_range_even(path->count, part, parts);
            for (size_t i = own.first; i < own.end; i++) {
                places[i] = rank_of(i, user);
                BARGE_ASSERT(places[i] < ranks);
                cursors[part * stride + places[i]]++;
            }
        }
#pragma omp single
        {
            for (size_t part = 0; part < parts; part++)
                for (size_t rank = 0; rank < ranks; rank++) path->counts[rank] += cursors[part * stride + rank];
            barge_scan_parts(cursors, parts, stride, ranks, NULL);
        }
#pragma omp for nowait
        for (size_t part = 0; part < parts; part++) {
            const barge_range own = barge_range_even(path->count, part, parts);
            for (size_t i = own.first; i < own.end; i++) places[i] = cursors[part * stride + places[i]]++;
        }
    }
}

route barge_route_plan(barge_context *context, size_t count, route_fn *rank_of, const void *user) {
    const size_t ranks = (size_t)barge_ranks(context);
    route path = {
        .context = context, .count = count, .counts = barge_allocate_zeroed(context, 2 * ranks, sizeof(uint64_t))};
    if (barge_failed(context)) return path;
    path.asked_counts = path.counts + ranks;
    if (ranks > 1)
        find_places(&path, rank_of, user);
    else
        path.counts[0] = path.asked_counts[0] = count;
    return path;
}

void barge_route_release(route *path) {
    barge_free(path->places);
    barge_free(path->counts);
}

static bool is_alone(const route *path) { return barge_ranks(path->context) == 1; }

static inline size_t place_of(const route *path, size_t question) {
    return path->places ? path->places[question] : question;
}

/* The usual size is spelled out, so that it takes no call. */
static inline void copy_item(void *into, size_t to, const void *items, size_t from, size_t size) {
    if (size == sizeof(uint64_t))
        memcpy((uint64_t *)into + to, (const char *)items + from * size, sizeof(uint64_t));
    else
        memcpy((char *)into + to * size, (const char *)items + from * size, size);
}

/* Returns a copy in order of rank, or null after a failure. */
static void *group(const route *path, const void *items, size_t size) {
    if (barge_failed(path->context)) return NULL;
    char *grouped = barge_allocate(path->context, path->count, size);
    if (!grouped) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(path->context, path->count))
    for (size_t i = 0; i < path->count; i++) copy_item(grouped, place_of(path, i), items, i, size);
    return grouped;
}

static void ungroup(const route *path, const void *grouped, size_t size, void *items) {
#pragma omp parallel for schedule(static) num_threads(barge_team(path->context, path->count))
    for (size_t i = 0; i < path->count; i++) copy_item(items, i, grouped, place_of(path, i), size);
}

barge_status barge_route_ask(route *path, const void *questions, size_t size, void **asked) {
    BARGE_SCOPED void *grouped = group(path, questions, size);
    if (is_alone(path)) {
        *asked = NULL;
        BARGE_TRY(barge_agree(path->context, __func__));
        *asked = grouped;
        grouped = NULL;
    } else {
        BARGE_TRY(barge_alltoallv(path->context, grouped, path->counts, size, asked, path->asked_counts));
    }
    path->asked = 0;
    for (int rank = 0; rank < barge_ranks(path->context); rank++) path->asked += path->asked_counts[rank];
    return BARGE_OK;
}

barge_status barge_route_ask_texts(route *path, const barge_text *questions, barge_text_list *asked) {
    BARGE_SCOPED barge_text *grouped = is_alone(path) ? NULL : group(path, questions, sizeof *questions);
    BARGE_TRY(barge_texts_alltoallv(path->context, is_alone(path) ? questions : grouped, path->counts, asked,
                                    path->asked_counts));
    path->asked = asked->count;
    return BARGE_OK;
}

barge_status barge_route_answer(const route *path, const void *answers, size_t size, void *found) {
    BARGE_SCOPED void *grouped = NULL;
    BARGE_TRY(is_alone(path) ? barge_agree(path->context, __func__)
                             : barge_alltoallv(path->context, answers, path->asked_counts, size, &grouped, NULL));
    ungroup(path, is_alone(path) ? answers : grouped, size, found);
    return BARGE_OK;
}

barge_status barge_route_answer_texts(const route *path, const barge_text *answers, barge_text_list *found) {
    if (is_alone(path)) return barge_texts_alltoallv(path->context, answers, path->asked_counts, found, NULL);
    BARGE_SCOPED barge_text *items = barge_allocate(path->context, path->count, sizeof *items);
    BARGE_TRY(barge_texts_alltoallv(path->context, answers, path->asked_counts, found, NULL));
    ungroup(path, found->items, sizeof *items, items);
    barge_free(found->items);
    found->items = items;
    items = NULL;
    return BARGE_OK;
}
