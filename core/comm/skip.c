/* Lets a repeated exchange do without its opening agreement, so that a step has only the reduction that closes it.
 *
 * That agreement would have caught a rank that has gone on to another call, for which the others now wait in vain. So a
 * rank that has waited for long gives the next one notice of the exchange. A rank that has passed it by raises the
 * alarm, at which the others abandon it. All then meet in an agreement, which reports the mismatch as usual. */
#include "comm.h"

uint64_t barge_agreements_entered(const barge_context *context) { return context->comm->agreements; }

barge_status barge_skip_agreement(barge_context *context, const char *call) {
    BARGE_TRY(barge_check_usable(context, call));
    barge_activity_note(context, NULL, call);
    context->comm->skip.closing = context->comm->agreements + 1;
    return BARGE_OK;
}

bool barge_must_abandon(const barge_context *context) {
    const comm_state *comm = context->comm;
    return comm->async.alarmed && comm->skip.closing > comm->agreements;
}

void barge_watch_skip(barge_context *context, double waited) {
    const double seconds_before_notice = 0.25;
    comm_state *comm = context->comm;
    skip_state *skip = &comm->skip;
    if (waited > seconds_before_notice && skip->closing >= comm->agreements && skip->notified < skip->closing) {
        const message_header notice = {.agreements = skip->closing, .gather = comm->gathers};
        if (barge_async_notify(context, (context->rank + 1) % context->ranks, notice)) skip->notified = skip->closing;
    }
    const message_header heard = comm->async.heard_notice;
    const bool has_gone_on = comm->agreements >= heard.agreements || comm->gathers > heard.gather;
    if (heard.agreements > skip->closing && has_gone_on) barge_async_alarm(context);
}
