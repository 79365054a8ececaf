/* The calling side of remote calls: batches and futures. */
#include "remote_state.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <stdio.h>
#include <string.h>

struct future_entry {
    const barge_procedure *procedure; /* null while the entry is free */
    void *result;
    size_t size;   /* the capacity, until the reply comes */
    char *failure; /* what the other rank said */
    int rank;
    uint32_t generation, next_free;
    bool answered, too_long;
};

remote_calls *barge_remote_state(barge_context *context) {
    if (context->remote) return context->remote;
    const size_t bytes = sizeof(remote_calls) + (size_t)context->ranks * sizeof(frame_batch);
    context->remote = barge_allocate_zeroed(context, 1, bytes);
    if (context->remote) context->remote->queued = (frame_batch *)(context->remote + 1);
    return context->remote;
}

void barge_remote_release(barge_context *context) {
    remote_calls *remote = context->remote;
    if (!remote) return;
    for (int rank = 0; rank < context->ranks; rank++) barge_free(remote->queued[rank].bytes);
    for (uint32_t i = 0; i < remote->future_count; i++) barge_free(remote->futures[i].failure);
    barge_free(remote->futures);
    barge_free(remote->served);
    barge_free(remote);
}

/* Returns a larger copy and frees the old one; or null, with the alarm raised. */
static void *enlarge(barge_context *context, void *old, size_t used_bytes, size_t bytes) {
    void *larger = barge_allocate(context, bytes, 1);
    if (!larger) {
        barge_async_alarm(context);
        return NULL;
    }
    if (used_bytes > 0) memcpy(larger, old, used_bytes);
    barge_free(old);
    return larger;
}

bool barge_batch_reserve(barge_context *context, frame_batch *batch, size_t more) {
    const size_t needed = padded_size(batch->used + barge_min(more, SIZE_MAX / 4));
    if (needed <= batch->capacity) return true;
    const size_t capacity = barge_max(needed, barge_max(4 * batch->used, 1024));
    char *bytes = enlarge(context, batch->bytes, batch->used, capacity);
    if (bytes) *batch = (frame_batch){.bytes = bytes, .used = batch->used, .capacity = capacity};
    return bytes != NULL;
}

void barge_batch_send(barge_context *context, frame_batch *batch, int rank, message_kind kind) {
    if (batch->used == 0) return;
    barge_async_send(context, rank, (message_header){.kind = kind, .bytes = batch->used}, batch->bytes);
    *batch = (frame_batch){0};
}

void barge_remote_send_queued(barge_context *context) {
    remote_calls *remote = context->remote;
    if (!remote || !remote->any_queued) return;
    remote->any_queued = false;
    for (int rank = 0; rank < context->ranks; rank++)
        barge_batch_send(context, &remote->queued[rank], rank, MESSAGE_CALLS);
}

static future_entry *new_future(barge_context *context, remote_calls *remote) {
    if (remote->first_free > 0) {
        future_entry *entry = &remote->futures[remote->first_free - 1];
        remote->first_free = entry->next_free;
        return entry;
    }
    if (remote->future_count == remote->future_capacity) {
        const size_t capacity = barge_clamp(2 * (uint64_t)remote->future_capacity, 64, UINT32_MAX);
        if (capacity == remote->future_count) {
            barge_fail(context, BARGE_ERROR_LIMIT, "barge_call: 2^32 futures have not been awaited");
            return NULL;
        }
        future_entry *futures =
            enlarge(context, remote->futures, remote->future_count * sizeof *futures, capacity * sizeof *futures);
        if (!futures) return NULL;
        remote->futures = futures;
        remote->future_capacity = (uint32_t)capacity;
    }
    remote->futures[remote->future_count] = (future_entry){0};
    return &remote->futures[remote->future_count++];
}

barge_status barge_call(barge_context *context, int rank, const barge_procedure *procedure, const void *argument,
                        size_t size, void *result, size_t capacity, barge_future *future) {
    if (future) *future = (barge_future){0};
    BARGE_TRY(barge_check_usable(context, __func__));
    if (!procedure || !procedure->name || !future || (size > 0 && !argument) || (capacity > 0 && !result))
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    if (rank < 0 || rank >= context->ranks)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "cannot call \"%s\": there is no rank %d", procedure->name,
                          rank);
    remote_calls *remote = barge_remote_state(context);
    if (!remote) return context->pending.status;
    frame_batch *batch = &remote->queued[rank];
    if (!barge_batch_reserve(context, batch, sizeof(remote_frame) + size)) return context->pending.status;
    future_entry *entry = new_future(context, remote);
    if (!entry) return context->pending.status;

    /* Generation 0 is never in use, so a zeroed future is never valid. */
    const uint32_t generation = entry->generation % UINT32_MAX + 1;
    *entry = (future_entry){
        .procedure = procedure, .result = result, .size = capacity, .rank = rank, .generation = generation};
    *future = (barge_future){.index = (uint32_t)(entry - remote->futures), .generation = generation};

    remote_frame *frame = (remote_frame *)(batch->bytes + batch->used);
    batch->used += sizeof *frame + padded_size(size);
    memset(batch->bytes + batch->used - FRAME_ALIGNMENT, 0, FRAME_ALIGNMENT); /* any padding */
    *frame = (remote_frame){.size = size,
                            .future = future->index,
                            .detail = (uint32_t)barge_name_hash(procedure->signature),
                            .name_hash = barge_name_hash(procedure->name)};
    if (size > 0) memcpy(frame + 1, argument, size);
    remote->any_queued = true;
    if (batch->used >= BATCH_BYTES) {
        barge_batch_send(context, batch, rank, MESSAGE_CALLS);
        barge_async_poll(context);
    }
    return BARGE_OK;
}

static void settle(barge_context *context, const remote_frame *reply) {
    BARGE_ASSERT(reply->future < context->remote->future_count);
    future_entry *entry = &context->remote->futures[reply->future];
    BARGE_ASSERT(entry->procedure && !entry->answered);
    if (reply->detail) {
        entry->failure = enlarge(context, NULL, 0, reply->size + 1);
        if (!entry->failure) return;
        memcpy(entry->failure, reply + 1, reply->size);
        entry->failure[reply->size] = '\0';
    } else if (reply->size > entry->size) {
        entry->too_long = true;
    } else if (reply->size > 0) {
        memcpy(entry->result, reply + 1, reply->size);
    }
    entry->size = reply->size;
    entry->answered = true;
}

void barge_remote_take_replies(barge_context *context, async_message *replies) {
    for (size_t at = 0; at < replies->header.bytes;) {
        const remote_frame *reply = (const remote_frame *)(replies->body + at);
        settle(context, reply);
        at += sizeof *reply + padded_size(reply->size);
    }
    barge_async_free(replies);
}

static future_entry *entry_of(const barge_context *context, barge_future future) {
    const remote_calls *remote = context ? context->remote : NULL;
    future_entry *entry = remote && future.index < remote->future_count ? &remote->futures[future.index] : NULL;
    return entry && entry->procedure && entry->generation == future.generation ? entry : NULL;
}

bool barge_future_ready(const barge_context *context, barge_future future) {
    const future_entry *entry = entry_of(context, future);
    return !entry || entry->answered || context->broken;
}

static bool is_answered(void *entry) { return ((const future_entry *)entry)->answered; }

barge_status barge_await(barge_context *context, barge_future future, size_t *size) {
    future_entry *entry = entry_of(context, future);
    if (!entry && context && barge_failed(context)) return context->pending.status; /* the call itself failed */
    if (!entry) return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the future has ended, or never began", __func__);
    if (!entry->answered) BARGE_TRY(barge_async_wait(context, __func__, is_answered, entry));
    const barge_status status = entry->failure || entry->too_long ? BARGE_ERROR_CALLBACK : BARGE_OK;
    if (size) *size = entry->failure ? 0 : entry->size;
    if (status != BARGE_OK) {
        context->error.status = status;
        snprintf(context->error.message, sizeof context->error.message,
                 "the call of \"%.200s\" on rank %d failed: %.700s", entry->procedure->name, entry->rank,
                 entry->failure ? entry->failure : "its reply is too long");
    }
    barge_free(entry->failure);
    *entry = (future_entry){.generation = entry->generation, .next_free = context->remote->first_free};
    context->remote->first_free = future.index + 1;
    return status;
}

static bool poll_once(void *context) {
    barge_async_flush_and_poll(context);
    return true;
}

barge_status barge_poll(barge_context *context) { return barge_async_wait(context, __func__, poll_once, context); }
