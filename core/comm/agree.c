/* The reduction that opens every collective: it spreads failures and catches ranks that are in different calls. */
#include "comm.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>

#include <stddef.h>
#include <string.h>

/* Leaves the own number in its place among zeros, so that a sum over the ranks gathers them all. */
static uint64_t *place_number(barge_context *context, uint64_t number) {
    uint64_t *numbers = context->comm->rank_scratch[0];
    memset(numbers, 0, (size_t)context->ranks * sizeof number);
    numbers[context->rank] = number;
    return numbers;
}

static barge_status share_number(barge_context *context, uint64_t number) {
    return barge_fold_over_ranks(context, place_number(context, number), context->comm->rank_scratch[1],
                                 barge_fold_numbers(BARGE_SUM, (size_t)context->ranks));
}

static void keep_first_error(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    if (((barge_error *)into)->status == BARGE_OK) memcpy(into, from, sizeof(barge_error));
}

/* Leaves the error of the lowest rank that has one on all ranks. */
static void spread_error(barge_context *context, barge_error *error) {
    barge_error scratch;
    const barge_fold first = {.function = keep_first_error, .count = 1, .size = sizeof *error};
    barge_fold_over_ranks(context, error, &scratch, first);
}

/* Lists the ranks from `first` on that are in the same call, as "rank 1" or "ranks 0, 2-4", and strikes them out. */
static void append_ranks(barge_error *error, uint64_t *calls, int first, int ranks) {
    enum { MOST_RUNS = 8 };
    const uint64_t call = calls[first];
    int members = 0, runs = 0;
    for (int rank = first; rank < ranks; rank++) members += calls[rank] == call;
    BARGE_APPEND(error->message, members > 1 ? "ranks " : "rank ");
    for (int rank = first; rank < ranks; rank++) {
        const int start = rank;
        while (rank < ranks && calls[rank] == call) calls[rank++] = 0;
        if (rank == start) continue;
        runs++;
        if (runs > MOST_RUNS) continue;
        BARGE_APPEND(error->message, "%s%d", runs > 1 ? ", " : "", start);
        if (rank - start > 1) BARGE_APPEND(error->message, "-%d", rank - 1);
    }
    if (runs > MOST_RUNS) BARGE_APPEND(error->message, " and others");
}

static void describe_mismatch(barge_context *context, const char *call, uint64_t call_hash, barge_error *error) {
    enum { MOST_CALLS = 4 };
    *error = (barge_error){.status = BARGE_ERROR_MISMATCH, .message = "ranks are in different calls: "};
    share_number(context, call_hash);
    uint64_t *calls = context->comm->rank_scratch[0];
    for (int rank = 0, listed = 0; rank < context->ranks && listed < MOST_CALLS; rank++) {
        if (calls[rank] == 0) continue;
        /* The first rank in each call tells its name, which travels like an error. */
        barge_error name = {.status = rank == context->rank ? BARGE_ERROR_MISMATCH : BARGE_OK};
        BARGE_APPEND(name.message, "%s", call);
        if (context->comm->gathers > 0)
            BARGE_APPEND(name.message, " after %llu of barge_collect", (unsigned long long)context->comm->gathers);
        spread_error(context, &name);
        if (listed > 0) BARGE_APPEND(error->message, "; ");
        listed++;
        append_ranks(error, calls, rank, context->ranks);
        BARGE_APPEND(error->message, " in %s", name.message);
    }
}

/* What an agreement sends. Only the payload in use travels, but any size is taken, so that ranks in different calls
 * still understand each other. */
typedef struct envelope {
    uint64_t call_hash;
    uint32_t mismatched, failed;
    _Alignas(16) char payload[MOST_PAYLOAD_BYTES];
} envelope;

size_t barge_agreement_room(const barge_context *context) {
    return context->options.message_limit >= sizeof(envelope) ? MOST_PAYLOAD_BYTES : LEAST_PAYLOAD_BYTES;
}

static void fold_envelopes(void *into, const void *from, size_t count BARGE_UNUSED, void *user) {
    envelope *lower = into;
    const envelope *upper = from;
    const barge_fold *fold = user;
    lower->mismatched |= upper->mismatched | (lower->call_hash != upper->call_hash);
    lower->failed |= upper->failed;
    if (!lower->mismatched && !lower->failed && fold->count > 0)
        fold->function(lower->payload, upper->payload, fold->count, fold->user);
}

barge_status barge_check_usable(barge_context *context, const char *call) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (context->comm->async.delivering)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "a remote procedure must not use %s", call);
    return context->broken;
}

/* For all ranks, after an agreement that has found a failure or a mismatch. */
static barge_status settle_error(barge_context *context, const char *call, uint64_t call_hash, bool failed_here,
                                 bool mismatched) {
    /* A failure explains more than the mismatch that it may have caused. */
    const bool reports_failure = failed_here || (mismatched && barge_failed(context));
    barge_error error = reports_failure ? context->pending : (barge_error){0};
    spread_error(context, &error);
    if (error.status == BARGE_OK) describe_mismatch(context, call, call_hash, &error);
    if (mismatched) barge_async_close(context);
    if (context->broken) return context->broken;
    context->error = error;
    /* A failure that came during the agreement, from an asynchronous message, is for the next one. */
    if (reports_failure) {
        context->pending.status = BARGE_OK;
        atomic_store(&context->failed, false);
    }
    if (mismatched) context->broken = error.status;
    return error.status;
}

barge_status barge_agree_and_fold(barge_context *context, const char *call, void *values, barge_fold fold) {
    BARGE_TRY(barge_check_usable(context, call));
    comm_state *comm = context->comm;
    comm->agreements++;
    barge_team_allow_change(&context->team);
    barge_activity_note(context, NULL, call);

    const uint64_t call_hash = barge_name_hash(call) ^ barge_mix(comm->gathers) >> 1;
    const bool failed_here = barge_failed(context);
    const size_t bytes = failed_here || !values ? 0 : fold.count * fold.size;
    BARGE_ASSERT(bytes <= barge_agreement_room(context));
    envelope agreed; /* an initialiser would clear the whole payload */
    agreed.call_hash = call_hash;
    agreed.mismatched = comm->async.alarmed;
    agreed.failed = failed_here;
    if (bytes > 0) memcpy(agreed.payload, values, bytes);
    envelope scratch;
    barge_fold of_envelopes = {.function = fold_envelopes, .count = 1, .user = &fold};
    if (barge_agreement_room(context) == MOST_PAYLOAD_BYTES) {
        of_envelopes.size = offsetof(envelope, payload) + bytes;
        of_envelopes.capacity = sizeof agreed;
    } else {
        /* It may be split into several messages, so all ranks have to give one size. */
        memset(agreed.payload + bytes, 0, LEAST_PAYLOAD_BYTES - bytes);
        of_envelopes.size = offsetof(envelope, payload) + LEAST_PAYLOAD_BYTES;
    }
    BARGE_TRY(barge_fold_over_ranks(context, &agreed, &scratch, of_envelopes));

    if (agreed.failed || agreed.mismatched)
        return settle_error(context, call, call_hash, failed_here, agreed.mismatched);
    if (bytes > 0) memcpy(values, agreed.payload, bytes);
    return BARGE_OK;
}

barge_status barge_agree_and_share(barge_context *context, const char *call, uint64_t number) {
    const size_t ranks = (size_t)context->ranks;
    if (ranks * sizeof number <= barge_agreement_room(context))
        return barge_agree_and_fold(context, call, place_number(context, number), barge_fold_numbers(BARGE_SUM, ranks));
    BARGE_TRY(barge_agree(context, call));
    return share_number(context, number);
}

barge_status barge_agree(barge_context *context, const char *call) {
    return barge_agree_and_fold(context, call ? call : "barge_agree", NULL, (barge_fold){0});
}
