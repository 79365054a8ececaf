/* Reductions, broadcasts, prefix sums and the all-to-all exchange. Each agrees first, allocates before an agreement,
 * and moves its data after it, so that nothing can fail halfway. */
#include "comm.h"
#include "util/util.h"

#include <barge/memory.h>

#include <stdio.h>
#include <string.h>

#define DEFINE_FOLD(name, type, expression)                                                                            \
    static void name(void *into, const void *from, size_t count, void *user) {                                         \
        (void)user;                                                                                                    \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const type a = ((const type *)into)[i], b = ((const type *)from)[i];                                       \
            ((type *)into)[i] = (expression);                                                                          \
        }                                                                                                              \
    }

DEFINE_FOLD(sum_integers, uint64_t, a + b)
DEFINE_FOLD(min_unsigned, uint64_t, b < a ? b : a)
DEFINE_FOLD(max_unsigned, uint64_t, b > a ? b : a)
DEFINE_FOLD(min_signed, int64_t, b < a ? b : a)
DEFINE_FOLD(max_signed, int64_t, b > a ? b : a)
DEFINE_FOLD(sum_doubles, double, a + b)
DEFINE_FOLD(min_doubles, double, b < a || __builtin_isnan(b) ? b : a)
DEFINE_FOLD(max_doubles, double, b > a || __builtin_isnan(b) ? b : a)
DEFINE_FOLD(or_bytes, unsigned char, a | b)

static barge_fold_fn *builtin_fold(barge_type type, barge_operation operation) {
    static barge_fold_fn *const folds[][3] = {[BARGE_UINT64] = {sum_integers, min_unsigned, max_unsigned},
                                              [BARGE_INT64] = {sum_integers, min_signed, max_signed},
                                              [BARGE_DOUBLE] = {sum_doubles, min_doubles, max_doubles}};
    return (unsigned)type <= BARGE_DOUBLE && (unsigned)operation <= BARGE_MAX ? folds[type][operation] : NULL;
}

barge_fold barge_fold_numbers(barge_operation operation, size_t count) {
    return (barge_fold){.function = builtin_fold(BARGE_UINT64, operation), .count = count, .size = sizeof(uint64_t)};
}

static barge_status reduce_as(barge_context *context, const char *name, void *values, barge_fold fold) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    char call[96];
    snprintf(call, sizeof call, "%s of %zu x %zu bytes", name, fold.count, fold.size);
    size_t bytes = 0;
    if (__builtin_mul_overflow(fold.count, fold.size, &bytes) || !fold.function || (bytes > 0 && !values)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the values or the operation are missing or invalid", name);
        return barge_agree(context, call);
    }
    if (bytes <= barge_agreement_room(context)) return barge_agree_and_fold(context, call, values, fold);
    BARGE_SCOPED void *scratch = barge_allocate(context, bytes, 1);
    BARGE_TRY(barge_agree(context, call));
    return barge_fold_over_ranks(context, values, scratch, fold);
}

barge_status barge_reduce(barge_context *context, void *values, size_t count, barge_type type,
                          barge_operation operation) {
    barge_fold_fn *fold = builtin_fold(type, operation);
    char name[48] = "barge_reduce";
    if (fold)
        snprintf(name, sizeof name, "barge_reduce (%s, %s)", (const char *[]){"sum", "min", "max"}[operation],
                 (const char *[]){"uint64", "int64", "double"}[type]);
    return reduce_as(context, name, values, (barge_fold){.function = fold, .count = count, .size = sizeof(uint64_t)});
}

barge_status barge_reduce_with(barge_context *context, void *values, size_t count, size_t size, barge_fold_fn *fold,
                               void *user) {
    return reduce_as(context, "barge_reduce_with", values,
                     (barge_fold){.function = fold, .count = count, .size = size, .user = user});
}

barge_status barge_reduce_as(barge_context *context, const char *call, void *values, size_t size, barge_fold_fn *fold) {
    return barge_agree_and_fold(context, call, values, (barge_fold){.function = fold, .count = 1, .size = size});
}

barge_status barge_broadcast(barge_context *context, int root, void *data, size_t bytes) {
    enum { RIDES_ALONG = 256 }; /* so few bytes go with the agreement, though that carries them both ways */
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (root < 0 || root >= context->ranks)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_broadcast: there is no rank %d", root);
    if (!data && bytes > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_broadcast: the data is null");
    char call[96];
    snprintf(call, sizeof call, "barge_broadcast from rank %d of %zu bytes", root, bytes);
    if (bytes > RIDES_ALONG) {
        BARGE_TRY(barge_agree(context, call));
        return barge_copy_to_ranks(context, root, data, bytes);
    }
    if (data && root != context->rank) memset(data, 0, bytes);
    return barge_agree_and_fold(context, call, data, (barge_fold){.function = or_bytes, .count = bytes, .size = 1});
}

void barge_starts_from_counts(const barge_context *context, const uint64_t *counts, uint64_t *starts) {
    starts[context->ranks] = barge_scan(counts, (size_t)context->ranks, starts);
}

barge_status barge_prefix_sum(barge_context *context, uint64_t value, uint64_t *before, uint64_t *total) {
    uint64_t sum = value, of_lower_ranks = 0;
    BARGE_TRY(barge_agree_and_fold(context, __func__, &sum, barge_fold_numbers(BARGE_SUM, 1)));
    BARGE_TRY(barge_sum_lower_ranks(context, value, &of_lower_ranks));
    if (before) *before = of_lower_ranks;
    if (total) *total = sum;
    return BARGE_OK;
}

static barge_status move_announced(barge_context *context, outgoing_items sent, char *receive,
                                   const uint64_t *receive_starts) {
    barge_transfer *transfer = &context->comm->exchange;
    const int rank = context->rank, ranks = context->ranks;
    const char *send = sent.items;
    const size_t size = sent.size;
    for (int step = 1; step < ranks; step++) {
        const int from = (rank + ranks - step) % ranks, to = (rank + step) % ranks;
        const uint64_t incoming = (receive_starts[from + 1] - receive_starts[from]) * size;
        const uint64_t outgoing = (sent.starts[to + 1] - sent.starts[to]) * size;
        if (incoming > 0) barge_receive_announced(transfer, from, receive + receive_starts[from] * size, incoming);
        if (outgoing > 0) barge_send_announced(transfer, to, send + sent.starts[to] * size, outgoing);
    }
    const uint64_t kept = (sent.starts[rank + 1] - sent.starts[rank]) * size;
    if (send && kept > 0) memcpy(receive + receive_starts[rank] * size, send + sent.starts[rank] * size, kept);
    return barge_transfer_wait(transfer);
}

barge_status barge_exchange_items(barge_context *context, const void *send, const uint64_t *send_counts, size_t size,
                                  size_t small_bytes, uint64_t facts[ROUTE_FACTS], void **received,
                                  uint64_t *received_counts) {
    char call[64];
    snprintf(call, sizeof call, "barge_alltoallv of %zu-byte items", size);
    if (received) *received = NULL;
    bool has_items = false;
    for (int rank = 0; send_counts && rank < context->ranks; rank++) has_items |= send_counts[rank] > 0;
    if (!send_counts || !received || (!send && size > 0 && has_items)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_alltoallv: a required argument is null");
        return barge_agree(context, call);
    }
    /* An agreement that succeeds leaves the scratch arrays alone. */
    uint64_t *send_starts = context->comm->rank_scratch[1];
    uint64_t *receive_starts = context->comm->rank_scratch[2];
    const outgoing_items sent = {.items = send, .starts = send_starts, .size = size, .small_bytes = small_bytes};
    barge_starts_from_counts(context, send_counts, send_starts);
    barge_survey_route(context, sent, facts);
    BARGE_TRY(barge_agree_and_fold(context, call, facts, barge_fold_numbers(BARGE_MAX, ROUTE_FACTS)));
    BARGE_TRY(barge_announce(context, sent, facts, receive_starts));
    if (received_counts) memcpy(received_counts, receive_starts, (size_t)context->ranks * sizeof *received_counts);
    barge_starts_from_counts(context, receive_starts, receive_starts);

    BARGE_SCOPED void *items = barge_allocate(context, receive_starts[context->ranks], size);
    BARGE_TRY(barge_agree(context, call));
    BARGE_TRY(move_announced(context, sent, items, receive_starts));
    *received = items;
    items = NULL;
    return BARGE_OK;
}

barge_status barge_alltoallv(barge_context *context, const void *send, const uint64_t *send_counts, size_t size,
                             void **received, uint64_t *received_counts) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    uint64_t facts[ROUTE_FACTS];
    return barge_exchange_items(context, send, send_counts, size, SMALL_MESSAGE_BYTES, facts, received,
                                received_counts);
}
