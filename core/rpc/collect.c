/* The gather that yields results as they arrive.
 *
 * Results carry the number of their gather among those at their root, so late and early ones are told apart. The root
 * also reminds every rank that it is waiting, so that one which will never answer can raise the alarm. */
#include <barge/collect.h>

#include "dispatch.h"
#include "runtime/runtime.h"

#include <barge/detail/check.h>

#include <stdio.h>
#include <string.h>

typedef struct root_record {
    uint64_t gathers;        /* those that this rank has joined there */
    message_header reminder; /* the latest */
} root_record;

typedef struct collections {
    root_record *roots;
    bool may_owe_result;
    async_message *first, *last; /* results that have come and not been taken */
    barge_collector *open;
} collections;

struct barge_collector {
    barge_context *context;
    int pending_count;
    bool *pending;
    double deadline;
};

void barge_collect_init(barge_context *context, barge_context *starting) {
    collections *all = barge_allocate_zeroed(starting, 1, sizeof *all);
    context->collections = all;
    if (all) all->roots = barge_allocate_zeroed(starting, (size_t)context->ranks, sizeof *all->roots);
}

/* Unlinks and returns the first result of a gather up to number `gather`. */
static async_message *take_result(collections *all, uint64_t gather) {
    async_message *before = NULL, *found = all->first;
    for (; found && found->header.gather_at_root > gather; found = found->next) before = found;
    if (!found) return NULL;
    if (before)
        before->next = found->next;
    else
        all->first = found->next;
    if (all->last == found) all->last = before;
    return found;
}

static void drop_results(collections *all, uint64_t gather) {
    for (async_message *stale = take_result(all, gather); stale; stale = take_result(all, gather))
        barge_async_free(stale);
}

void barge_collect_release(barge_context *context) {
    if (!context->collections) return;
    drop_results(context->collections, UINT64_MAX);
    barge_free(context->collections->roots);
    barge_free(context->collections);
}

static uint64_t own_gathers(const barge_context *context) { return context->collections->roots[context->rank].gathers; }

void barge_collect_take_result(barge_context *context, async_message *result) {
    collections *all = context->collections;
    const uint64_t first_wanted = own_gathers(context) + (all->open ? 0 : 1);
    if (result->header.gather_at_root < first_wanted) {
        barge_async_free(result); /* its collector has been destroyed */
        return;
    }
    if (all->first)
        all->last->next = result;
    else
        all->first = result;
    all->last = result;
}

void barge_collect_take_reminder(barge_context *context, async_message *reminder) {
    collections *all = context->collections;
    all->roots[reminder->peer].reminder = reminder->header;
    all->may_owe_result = true;
    barge_async_free(reminder);
}

/* A result that a root awaits will never come if this rank took that gather elsewhere, or is in an agreement that the
 * root is not. */
void barge_collect_check_owed(barge_context *context) {
    collections *all = context->collections;
    if (!all->may_owe_result) return;
    all->may_owe_result = false;
    for (int rank = 0; rank < context->ranks; rank++) {
        const root_record *root = &all->roots[rank];
        if (root->reminder.gather_at_root <= root->gathers) continue;
        all->may_owe_result = true;
        if (context->comm->gathers >= root->reminder.gather || context->comm->agreements > root->reminder.agreements)
            barge_async_alarm(context);
    }
}

static barge_status open_collector(barge_context *context, message_header header, const void *data,
                                   barge_collector **created) {
    barge_collector *collector = barge_allocate(context, 1, sizeof *collector + (size_t)context->ranks);
    async_message *own = barge_allocate(context, 1, sizeof *own);
    char *copy = barge_allocate(context, header.bytes, 1);
    if (!collector || !own || !copy) {
        barge_free(collector);
        barge_free(own);
        barge_free(copy);
        return BARGE_ERROR_MEMORY;
    }
    *collector =
        (barge_collector){.context = context, .pending_count = context->ranks, .pending = (bool *)(collector + 1)};
    memset(collector->pending, true, (size_t)context->ranks);
    if (header.bytes > 0) memcpy(copy, data, header.bytes);
    collections *all = context->collections;
    *own = (async_message){.next = all->first, .header = header, .body = copy, .peer = context->rank};
    if (!all->first) all->last = own;
    all->first = own;
    all->open = collector;
    *created = collector;

    header.kind = MESSAGE_REMINDER;
    header.bytes = 0;
    for (int rank = 0; rank < context->ranks; rank++)
        if (rank != context->rank) barge_async_send(context, rank, header, NULL);
    return BARGE_OK;
}

barge_status barge_collect(barge_context *context, int root, const void *data, uint64_t size,
                           barge_collector **created) {
    if (created) *created = NULL;
    BARGE_TRY(barge_check_usable(context, __func__));
    if (root < 0 || root >= context->ranks || (size > 0 && !data) || (root == context->rank && !created))
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: there is no rank %d, or an argument is null", __func__,
                          root);
    if (root == context->rank && context->collections->open)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the previous collector has not been destroyed", __func__);
    context->collections->roots[root].gathers++;
    context->comm->gathers++;
    const message_header header = {.kind = MESSAGE_RESULT,
                                   .bytes = size,
                                   .gather_at_root = context->collections->roots[root].gathers,
                                   .gather = context->comm->gathers,
                                   .agreements = context->comm->agreements};
    return root == context->rank ? open_collector(context, header, data, created)
                                 : barge_async_send_and_wait(context, root, header, data);
}

static bool has_result_or_timed_out(void *state) {
    const barge_collector *collector = state;
    for (const async_message *result = collector->context->collections->first; result; result = result->next)
        if (result->header.gather_at_root <= own_gathers(collector->context)) return true;
    return collector->pending_count == 0 || (collector->deadline >= 0 && barge_seconds() >= collector->deadline);
}

barge_status barge_collector_next(barge_collector *collector, double seconds, barge_result *result) {
    if (result) *result = (barge_result){.rank = -1};
    if (!collector) return BARGE_ERROR_ARGUMENT;
    barge_context *context = collector->context;
    if (!result) return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `result` is null", __func__);
    collector->deadline = seconds >= 0 ? barge_seconds() + seconds : BARGE_FOREVER;
    char call[64];
    snprintf(call, sizeof call, "barge_collect to rank %d", context->rank);
    barge_async_poll(context);
    BARGE_TRY(barge_async_wait(context, call, has_result_or_timed_out, collector));
    async_message *taken = take_result(context->collections, own_gathers(context));
    if (!taken) return BARGE_OK;
    BARGE_ASSERT(collector->pending[taken->peer]);
    *result = (barge_result){.rank = taken->peer, .data = taken->body, .size = taken->header.bytes};
    collector->pending[taken->peer] = false;
    collector->pending_count--;
    barge_free(taken);
    return BARGE_OK;
}

int barge_collector_pending(const barge_collector *collector, int *ranks) {
    if (!collector) return 0;
    for (int rank = 0; ranks && rank < collector->context->ranks; rank++)
        if (collector->pending[rank]) *ranks++ = rank;
    return collector->pending_count;
}

void barge_collector_destroy(barge_collector *collector) {
    if (!collector) return;
    drop_results(collector->context->collections, own_gathers(collector->context));
    collector->context->collections->open = NULL;
    barge_free(collector);
}
