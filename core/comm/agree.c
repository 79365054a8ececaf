/* The reduction that opens every collective: it spreads failures and catches ranks that are in different calls. */
#include "runtime/context_internal.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

barge_status barge_fail(barge_context *context, barge_status status, const char *format, ...) {
    if (!context || status == BARGE_OK || atomic_exchange(&context->failed, true)) return status;
    char message[BARGE_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context->pending.status = status;
    barge_escape(context->pending.message, sizeof context->pending.message, (barge_text){message, strlen(message)});
    return status;
}

bool barge_failed(const barge_context *context) { return atomic_load_explicit(&context->failed, memory_order_relaxed); }

static barge_status swap_with(barge_context *context, int peer, const void *send, void *receive, size_t bytes) {
    if (receive) barge_transfer_receive(&context->reduction, peer, receive, bytes);
    if (send) barge_transfer_send(&context->reduction, peer, send, bytes);
    return barge_transfer_wait(&context->reduction);
}

/* Recursive doubling, in rank order. MPI's own reductions promise neither a fixed order nor equal bits on all ranks.
 * Surplus ranks beyond a power of two hand their values to a neighbour and get the result back from it. */
barge_status barge_fold_over_ranks(barge_context *context, void *values, void *scratch, barge_fold fold) {
    const size_t bytes = fold.count * fold.size;
    const int rank = context->rank, players = 1 << barge_bit_width((uint64_t)context->ranks / 2);
    const int pairs = context->ranks - players;
    const bool paired = rank < 2 * pairs;
    if (paired && rank % 2 == 1) {
        swap_with(context, rank - 1, values, NULL, bytes);
        return swap_with(context, rank - 1, NULL, values, bytes);
    }
    if (paired) {
        if (swap_with(context, rank + 1, NULL, scratch, bytes) != BARGE_OK) return context->broken;
        fold.function(values, scratch, fold.count, fold.user);
    }
    const int player = paired ? rank / 2 : rank - pairs;
    for (int distance = 1; distance < players; distance *= 2) {
        const int other = player ^ distance, peer = other < pairs ? 2 * other : other + pairs;
        if (swap_with(context, peer, values, scratch, bytes) != BARGE_OK) return context->broken;
        if (other > player) {
            fold.function(values, scratch, fold.count, fold.user);
        } else {
            fold.function(scratch, values, fold.count, fold.user);
            memcpy(values, scratch, bytes);
        }
    }
    return paired ? swap_with(context, rank + 1, values, NULL, bytes) : BARGE_OK;
}

barge_status barge_share_number(barge_context *context, uint64_t number) {
    const size_t ranks = (size_t)context->ranks;
    memset(context->rank_scratch[0], 0, ranks * sizeof number);
    context->rank_scratch[0][context->rank] = number;
    const barge_fold sum = {barge_builtin_fold(BARGE_UINT64, BARGE_SUM), ranks, sizeof number, NULL};
    return barge_fold_over_ranks(context, context->rank_scratch[0], context->rank_scratch[1], sum);
}

static void keep_first_error(void *into, const void *from, size_t count, void *user) {
    (void)count, (void)user;
    if (((barge_error *)into)->status == BARGE_OK) memcpy(into, from, sizeof(barge_error));
}

/* Leaves the error of the lowest rank that has one on all ranks. */
static void spread_error(barge_context *context, barge_error *error) {
    barge_error scratch;
    barge_fold_over_ranks(context, error, &scratch, (barge_fold){keep_first_error, 1, sizeof *error, NULL});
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
        if (rank == start || runs++ >= MOST_RUNS) continue;
        BARGE_APPEND(error->message, "%s%d", runs > 1 ? ", " : "", start);
        if (rank - start > 1) BARGE_APPEND(error->message, "-%d", rank - 1);
    }
    if (runs > MOST_RUNS) BARGE_APPEND(error->message, " and others");
}

static void describe_mismatch(barge_context *context, const char *call, uint64_t call_hash, barge_error *error) {
    enum { MOST_CALLS = 4 };
    *error = (barge_error){BARGE_ERROR_MISMATCH, "ranks are in different calls: "};
    barge_share_number(context, call_hash);
    uint64_t *calls = context->rank_scratch[0];
    for (int rank = 0, listed = 0; rank < context->ranks && listed < MOST_CALLS; rank++) {
        if (calls[rank] == 0) continue;
        barge_error name = {rank == context->rank ? BARGE_ERROR_MISMATCH : BARGE_OK, ""};
        BARGE_APPEND(name.message, "%s", call);
        if (context->gathers > 0)
            BARGE_APPEND(name.message, " after %llu of barge_collect", (unsigned long long)context->gathers);
        spread_error(context, &name);
        if (listed++ > 0) BARGE_APPEND(error->message, "; ");
        append_ranks(error, calls, rank, context->ranks);
        BARGE_APPEND(error->message, " in %s", name.message);
    }
}

typedef struct envelope {
    uint64_t call_hash;
    uint32_t mismatched, failed;
    _Alignas(16) char payload[AGREEMENT_PAYLOAD_BYTES];
} envelope;

static void fold_envelopes(void *into, const void *from, size_t count, void *user) {
    (void)count;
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
    if (context->post.delivering)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "a remote procedure must not use %s", call);
    return context->broken;
}

barge_status barge_agree_and_fold(barge_context *context, const char *call, void *values, barge_fold fold) {
    const barge_status usable = barge_check_usable(context, call);
    if (usable != BARGE_OK) return usable;
    context->agreements++;
    barge_team_allow_change(&context->team);
    barge_watch_note(context->watch, NULL, call);
    const uint64_t call_hash = barge_hash_text(call) ^ barge_mix(context->gathers) >> 1;
    const bool failed_here = barge_failed(context);
    const size_t bytes = failed_here ? 0 : fold.count * fold.size;
    envelope agreed = {.call_hash = call_hash, .mismatched = context->post.alarmed, .failed = failed_here}, scratch;
    if (bytes > 0) memcpy(agreed.payload, values, bytes);
    if (barge_fold_over_ranks(context, &agreed, &scratch, (barge_fold){fold_envelopes, 1, sizeof agreed, &fold}) !=
        BARGE_OK)
        return context->broken;
    if (!agreed.failed && !agreed.mismatched) {
        if (bytes > 0) memcpy(values, agreed.payload, bytes);
        return BARGE_OK;
    }
    /* A failure explains more than the mismatch that it may have caused. */
    const bool reports_failure = failed_here || (agreed.mismatched && barge_failed(context));
    barge_error error = reports_failure ? context->pending : (barge_error){0};
    spread_error(context, &error);
    if (error.status == BARGE_OK) describe_mismatch(context, call, call_hash, &error);
    if (agreed.mismatched) barge_letters_close(context);
    if (context->broken) return context->broken;
    context->error = error;
    /* A failure that came during the agreement, from a letter, is for the next one. */
    if (reports_failure) {
        context->pending.status = BARGE_OK;
        atomic_store(&context->failed, false);
    }
    if (agreed.mismatched) context->broken = error.status;
    return error.status;
}

barge_status barge_agree(barge_context *context, const char *call) {
    return barge_agree_and_fold(context, call ? call : "barge_agree", NULL, (barge_fold){0});
}
