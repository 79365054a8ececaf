/** \file
 * Remote calls with futures. Calls to a rank travel in batches, which leave when full or when the caller waits. A rank
 * serves requests whenever it waits in any call of the context, on the context's own thread, in the order in which
 * each caller made them. */
#ifndef BARGE_REMOTE_H
#define BARGE_REMOTE_H

#include <barge/context.h>

typedef struct barge_request barge_request;

/** Serves one call. `argument` is aligned to 8 and lasts until it returns. It must not wait, call or collect. Any
 * status but BARGE_OK goes to the caller alone; return barge_request_fail(...) to give the message. */
typedef barge_status barge_procedure_fn(barge_request *request, const void *argument, size_t size);

/** Ranks find each other's procedures by name, and refuse a call whose `signature` is not the same text. */
typedef struct barge_procedure {
    const char *name;
    const char *signature;
    barge_procedure_fn *run; /**< a caller needs none */
} barge_procedure;

typedef struct barge_future {
    uint32_t index, generation;
} barge_future;

/** Collective, so that no call can come too early. Serves `procedures` from now on, in place of any earlier ones; each
 * rank may give its own, or none. They must outlive that. Errors: ARGUMENT, MEMORY. Cost: one reduction. */
BARGE_API barge_status barge_serve(barge_context *context, const barge_procedure *const *procedures, size_t count,
                                   void *user);

/** Local. Queues a call to `rank`, which may be this one, and copies `argument`. The reply is written to `result`,
 * which must stay valid, like `procedure`, until the future has been awaited. A call that is never awaited may not be
 * made. Errors: ARGUMENT, MEMORY; the next collective reports them too. Cost: a copy; a message per 64 KiB of calls. */
BARGE_API barge_status barge_call(barge_context *context, int rank, const barge_procedure *procedure,
                                  const void *argument, size_t size, void *result, size_t capacity,
                                  barge_future *future);

/** Local. Waits for the reply, gives its size in `size` unless that is null, and ends the future. An unknown or failing
 * procedure, or a reply that does not fit, is CALLBACK, on this rank only; barge_context_message names the rank and the
 * procedure. Other errors: ARGUMENT for a future that has ended, MEMORY. */
BARGE_API barge_status barge_await(barge_context *context, barge_future future, size_t *size);

/** Local, constant time. Whether barge_await would return at once. */
BARGE_API bool barge_future_ready(const barge_context *context, barge_future future);

/** Local. Sends queued calls and serves those that have come, without waiting: for ranks that are busy for long.
 * Errors: as for barge_await. */
BARGE_API barge_status barge_poll(barge_context *context);

/** For procedures: the rank that made the call. */
BARGE_API int barge_request_caller(const barge_request *request);

/** For procedures: the `user` that this rank gave barge_serve. */
BARGE_API void *barge_request_user(const barge_request *request);

/** For procedures: appends to the reply. Errors: MEMORY. */
BARGE_API barge_status barge_reply(barge_request *request, const void *data, size_t size);

/** For procedures: sets the message that the caller gets, and returns CALLBACK. */
BARGE_API barge_status barge_request_fail(barge_request *request, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/** Gives types to a procedure. From
 *
 *     barge_status NAME(const ITEM *items, size_t count, RESULT *result, barge_request *request)
 *
 * it makes `NAME_procedure`, to serve, and `NAME_call(context, rank, items, count, result, future)`. */
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define BARGE_PROCEDURE(NAME, ITEM, RESULT)                                                                            \
    static barge_status NAME##_run(barge_request *request, const void *argument, size_t size) {                        \
        RESULT result;                                                                                                 \
        __builtin_memset(&result, 0, sizeof result);                                                                   \
        const barge_status status = NAME((const ITEM *)argument, size / sizeof(ITEM), &result, request);               \
        return status == BARGE_OK ? barge_reply(request, &result, sizeof result) : status;                             \
    }                                                                                                                  \
    static const barge_procedure NAME##_procedure = {#NAME, #ITEM "[] -> " #RESULT, NAME##_run};                       \
    static inline __attribute__((unused)) barge_status NAME##_call(                                                    \
        barge_context *context, int rank, const ITEM *items, size_t count, RESULT *result, barge_future *future) {     \
        return barge_call(context, rank, &NAME##_procedure, items, count * sizeof(ITEM), result, sizeof(RESULT),       \
                          future);                                                                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
