/* The calls on a context that involve no other rank: its facts, failures and progress reports. */
#include "runtime.h"
#include "util/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <time.h>

int barge_rank(const barge_context *context) { return context->rank; }
int barge_ranks(const barge_context *context) { return context->ranks; }
int barge_threads(const barge_context *context) { return context->options.threads; }
barge_simd barge_context_simd(const barge_context *context) { return context->options.simd; }
barge_traffic barge_context_traffic(const barge_context *context) { return context->traffic; }
barge_placement barge_context_placement(const barge_context *context) { return context->placement; }

barge_status barge_fail(barge_context *context, barge_status status, const char *format, ...) {
    if (!context || status == BARGE_OK) return status;
    const bool had_failed = atomic_exchange(&context->failed, true);
    if (had_failed) return status;
    char message[BARGE_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context->pending.status = status;
    barge_escape(context->pending.message, sizeof context->pending.message, (barge_text){message, strlen(message)});
    return status;
}

/* It cannot record the failure itself: an agreement could read the message while it is half written. */
void barge_cancel(barge_context *context) {
    if (context) atomic_store(&context->cancelled, true);
}

bool barge_failed(const barge_context *context) {
    if (atomic_load_explicit(&context->cancelled, memory_order_acquire)) {
        barge_context *cancelled = (barge_context *)context;
        barge_fail(cancelled, BARGE_ERROR_INTERRUPTED, "the work was cancelled on rank %d", context->rank);
        atomic_store(&cancelled->cancelled, false);
    }
    return atomic_load_explicit(&context->failed, memory_order_relaxed);
}

void barge_context_adopt(barge_context *context) { context->owner = pthread_self(); }

void barge_break(barge_context *context, const char *format, ...) {
    context->broken = BARGE_ERROR_TRANSPORT;
    context->error.status = BARGE_ERROR_TRANSPORT;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context->error.message, sizeof context->error.message, format, arguments);
    va_end(arguments);
}

const char *barge_context_message(const barge_context *context) {
    if (!context) return "the context is null";
    return atomic_load(&context->failed) && !context->broken ? context->pending.message : context->error.message;
}

void barge_activity_note(barge_context *context, const char *phase, const char *call) {
    if (context->ranks == 1) return; /* nobody would ask */
    rank_activity *activity = &context->activity;
    pthread_mutex_lock(&context->activity_lock);
    if (phase) strncpy(activity->phase, phase, sizeof activity->phase - 1);
    if (call) strncpy(activity->call, call, sizeof activity->call - 1);
    pthread_mutex_unlock(&context->activity_lock);
}

rank_activity barge_activity_read(barge_context *context) {
    pthread_mutex_lock(&context->activity_lock);
    const rank_activity activity = context->activity;
    pthread_mutex_unlock(&context->activity_lock);
    return activity;
}

void barge_progress(const barge_context *context, const char *phase, double fraction) {
    if (!pthread_equal(context->owner, pthread_self())) return;
    barge_activity_note((barge_context *)context, phase, NULL);
    if (context->options.progress) context->options.progress(phase, fraction, context->options.user);
}

double barge_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *barge_version(void) { return BARGE_VERSION; }
