/* The kinds of asynchronous messages, and what remote.c and collect.c do with them. Each `take` frees its message. */
#ifndef BARGE_RPC_DISPATCH_H
#define BARGE_RPC_DISPATCH_H

#include "comm/comm.h"

typedef enum message_kind { MESSAGE_CALLS, MESSAGE_REPLIES, MESSAGE_RESULT, MESSAGE_REMINDER } message_kind;

void barge_remote_take_calls(barge_context *context, async_message *calls);
void barge_remote_take_replies(barge_context *context, async_message *replies);
void barge_remote_send_queued(barge_context *context);
void barge_remote_release(barge_context *context);

void barge_collect_init(barge_context *context, barge_context *starting);
void barge_collect_take_result(barge_context *context, async_message *result);
void barge_collect_take_reminder(barge_context *context, async_message *reminder);
void barge_collect_check_owed(barge_context *context);
void barge_collect_release(barge_context *context);

#endif
