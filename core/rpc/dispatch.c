/* Hands each asynchronous message to the code for its kind. */
#include "dispatch.h"
#include "rpc.h"

static void take(barge_context *context, async_message *arrived) {
    switch ((message_kind)arrived->header.kind) {
    case MESSAGE_CALLS: barge_remote_take_calls(context, arrived); break;
    case MESSAGE_REPLIES: barge_remote_take_replies(context, arrived); break;
    case MESSAGE_RESULT: barge_collect_take_result(context, arrived); break;
    case MESSAGE_REMINDER: barge_collect_take_reminder(context, arrived); break;
    }
}

void barge_rpc_create(barge_context *context, barge_context *starting) {
    static const async_client client = {
        .take = take, .before_waiting = barge_remote_send_queued, .after_polling = barge_collect_check_owed};
    barge_collect_init(context, starting);
    if (!barge_failed(starting)) context->comm->async.client = &client;
}

void barge_rpc_release(barge_context *context) {
    barge_remote_release(context);
    barge_collect_release(context);
}
