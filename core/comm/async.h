/* Asynchronous messages, which their receiver does not ask for. They carry remote calls and the arrival-order gather,
 * and move whenever a rank waits for anything.
 *
 * There is no reduction here to spread a failure, so a rank that loses a message raises an alarm, which needs no
 * memory. A rank that hears one leaves its wait and joins an agreement, which reports the cause and breaks the context.
 */
#ifndef BARGE_ASYNC_H
#define BARGE_ASYNC_H

#include <barge/context.h>

/* All but `bytes` is the client's own. */
typedef struct message_header {
    uint64_t kind, bytes;
    uint64_t gather_at_root, gather, agreements;
} message_header;

typedef struct async_message {
    struct async_message *next;
    message_header header;
    char *body;
    int peer;
    bool borrowed; /* the sender owns it and its body, and waits for `gone` */
    bool gone;
} async_message;

/* The module above that sends and takes the messages. */
typedef struct async_client {
    void (*take)(barge_context *context, async_message *arrived); /* and frees it in time */
    void (*before_waiting)(barge_context *context);               /* sends what it has held back */
    void (*after_polling)(barge_context *context);
} async_client;

typedef struct async_peer async_peer;

typedef struct async_state {
    const async_client *client; /* null until the context is complete */
    async_peer *peers;
    int *busy_peers; /* those with messages to go */
    int busy_count;
    char *inbox;
    MPI_Request arrival;
    uint64_t unreceived;         /* fragments sent less fragments received; it sums to 0 when none is under way */
    async_message notice;        /* the latest one sent */
    message_header heard_notice; /* the latest one received */
    bool alarmed, delivering;
    bool closed; /* messages are dropped */
    bool silent; /* and none is under way any more */
} async_state;

/* Sets up `context`, recording failures in `starting`. */
void barge_async_init(barge_context *context, barge_context *starting);
void barge_async_release(barge_context *context);

/* Takes over `body`, which comes from barge_allocate or is null. */
void barge_async_send(barge_context *context, int peer, message_header header, char *body);

/* Frees a message and its body. Null is ignored. */
void barge_async_free(async_message *done);

/* Returns once `body` is no longer needed. */
barge_status barge_async_send_and_wait(barge_context *context, int peer, message_header header, const void *body);

/* Moves messages, and delivers those that are complete. True if anything happened. */
bool barge_async_poll(barge_context *context);

/* The same, after the client has sent what it held back. */
bool barge_async_flush_and_poll(barge_context *context);

/* barge_wait_until for what such messages bring about: an alarm ends it, through an agreement named `call`. */
barge_status barge_async_wait(barge_context *context, const char *call, bool (*done)(void *state), void *state);

/* Sets the peer's `heard_notice`. Like a heartbeat, it needs no memory and is not counted. False, and nothing is
 * sent, while the previous one is still here. */
bool barge_async_notify(barge_context *context, int peer, message_header header);

void barge_async_alarm(barge_context *context);

/* For all ranks together. Drops what is queued, and waits until no message is under way. */
void barge_async_close(barge_context *context);

#endif
