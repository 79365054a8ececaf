/* The serving side of remote calls. */
#include "remote_state.h"

#include <barge/memory.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct barge_request {
    barge_context *context;
    int caller;
    frame_batch replies;
    char failure[512];
};

static void index_procedures(barge_context *context, const barge_procedure *const *procedures, size_t count,
                             served_procedure *served) {
    for (size_t i = 0; i < count; i++) {
        const barge_procedure *procedure = procedures ? procedures[i] : NULL;
        if (!procedure || !procedure->name || !procedure->run) {
            barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_serve: a procedure needs a name and a function");
            return;
        }
        served[i] = (served_procedure){.procedure = procedure,
                                       .name_hash = barge_name_hash(procedure->name),
                                       .signature_hash = (uint32_t)barge_name_hash(procedure->signature)};
        for (size_t earlier = 0; earlier < i; earlier++)
            if (served[earlier].name_hash == served[i].name_hash)
                barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_serve: \"%s\" is given twice", procedure->name);
    }
}

barge_status barge_serve(barge_context *context, const barge_procedure *const *procedures, size_t count, void *user) {
    /* Until all have come here, calls are still meant for the earlier procedures. */
    BARGE_TRY(barge_agree(context, __func__));
    remote_calls *remote = barge_remote_state(context);
    served_procedure *served = barge_allocate(context, count, sizeof *served);
    if (served) index_procedures(context, procedures, count, served);
    if (barge_failed(context)) {
        barge_free(served);
    } else {
        barge_free(remote->served);
        remote->served = served;
        remote->served_count = count;
        remote->user = user;
    }
    return barge_agree(context, __func__);
}

int barge_request_caller(const barge_request *request) { return request->caller; }
void *barge_request_user(const barge_request *request) { return request->context->remote->user; }

barge_status barge_reply(barge_request *request, const void *data, size_t size) {
    if (size == 0) return BARGE_OK;
    if (!data) return barge_request_fail(request, "its reply is null");
    frame_batch *replies = &request->replies;
    if (!barge_batch_reserve(request->context, replies, size)) return BARGE_ERROR_MEMORY;
    memcpy(replies->bytes + replies->used, data, size);
    replies->used += size;
    return BARGE_OK;
}

barge_status barge_request_fail(barge_request *request, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->failure, sizeof request->failure, format, arguments);
    va_end(arguments);
    return BARGE_ERROR_CALLBACK;
}

static barge_status run_procedure(barge_request *request, const remote_frame *call) {
    const remote_calls *remote = request->context->remote;
    for (size_t i = 0; remote && i < remote->served_count; i++) {
        const served_procedure *served = &remote->served[i];
        if (served->name_hash != call->name_hash) continue;
        if (served->signature_hash == call->detail) return served->procedure->run(request, call + 1, call->size);
        return barge_request_fail(request, "its types there are %s",
                                  served->procedure->signature ? served->procedure->signature : "not given");
    }
    return barge_request_fail(request, "that rank serves no such procedure");
}

static void answer(barge_request *request, const remote_frame *call) {
    frame_batch *replies = &request->replies;
    if (!barge_batch_reserve(request->context, replies, sizeof(remote_frame))) return;
    const size_t frame_at = replies->used;
    const size_t start = frame_at + sizeof(remote_frame);
    replies->used = start;
    request->failure[0] = '\0';
    const barge_status status = run_procedure(request, call);
    if (status != BARGE_OK) {
        if (!request->failure[0]) barge_request_fail(request, "it returned status %d", status);
        replies->used = start;
        barge_reply(request, request->failure, strlen(request->failure));
    }
    /* The procedure's reply may have moved the batch, so the frame is found only now. */
    remote_frame *frame = (remote_frame *)(replies->bytes + frame_at);
    *frame = (remote_frame){.size = replies->used - start, .future = call->future, .detail = status != BARGE_OK};
    while (replies->used % FRAME_ALIGNMENT != 0) replies->bytes[replies->used++] = 0;
}

void barge_remote_take_calls(barge_context *context, async_message *calls) {
    barge_request request = {.context = context, .caller = calls->peer};
    for (size_t at = 0; at < calls->header.bytes && !context->comm->async.alarmed;) {
        const remote_frame *call = (const remote_frame *)(calls->body + at);
        answer(&request, call);
        at += sizeof *call + padded_size(call->size);
        if (request.replies.used >= 2 * (size_t)BATCH_BYTES)
            barge_batch_send(context, &request.replies, calls->peer, MESSAGE_REPLIES);
    }
    barge_batch_send(context, &request.replies, calls->peer, MESSAGE_REPLIES);
    barge_async_free(calls);
}
