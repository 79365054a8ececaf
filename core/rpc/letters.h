/* Letters are messages that their receiver does not ask for. They carry remote calls and the arrival-order gather, and
 * move whenever a rank waits for anything.
 *
 * There is no reduction here to spread a failure, so a rank that loses a letter raises an alarm, which needs no memory.
 * A rank that hears one leaves its wait and joins an agreement, which reports the cause and breaks the context. */
#ifndef BARGE_LETTERS_H
#define BARGE_LETTERS_H

#include <barge/context.h>

typedef enum letter_kind { LETTER_CALLS, LETTER_REPLIES, LETTER_RESULT, LETTER_REMINDER } letter_kind;

typedef struct letter_header {
    uint64_t kind, bytes;
    uint64_t gather_at_root, gather, agreements; /* counts, for results and reminders */
} letter_header;

typedef struct letter {
    struct letter *next;
    letter_header header;
    char *body;
    int peer;
    bool borrowed; /* the sender owns it and its body, and waits for `gone` */
    bool gone;
} letter;

typedef struct correspondent correspondent;

typedef struct post_office {
    correspondent *peers;
    int *busy_peers; /* those with letters to go */
    int busy_count;
    char *inbox;
    MPI_Request arrival;
    uint64_t unreceived; /* messages sent less messages received; it sums to 0 when none is under way */
    bool alarmed, delivering;
    bool closed, silent; /* letters are dropped; and then, none is under way */
} post_office;

/* Sets up `context`, recording failures in `starting`. */
void barge_letters_init(barge_context *context, barge_context *starting);
void barge_letters_release(barge_context *context);

/* These take over `body`, which comes from barge_allocate or is null. */
void barge_letter_send(barge_context *context, int peer, letter_header header, char *body);
void barge_letter_free(letter *done);

/* Returns once `body` is no longer needed. */
barge_status barge_letter_send_and_wait(barge_context *context, int peer, letter_header header, const void *body);

/* Moves letters, and delivers those that are complete. True if anything happened. */
bool barge_letters_poll(barge_context *context);

/* barge_wait_until for the results of letters: an alarm ends it, through an agreement named `call`. */
barge_status barge_letters_wait(barge_context *context, const char *call, bool (*done)(void *state), void *state);

void barge_letters_alarm(barge_context *context);

/* For all ranks together. Drops what is queued, and waits until no message is under way. */
void barge_letters_close(barge_context *context);

/* In remote.c and collect.c. Those that take a letter take it over. */
typedef struct remote_calls remote_calls;
typedef struct collections collections;
void barge_remote_take(barge_context *context, letter *arrived);
void barge_remote_send_queued(barge_context *context);
void barge_remote_release(barge_context *context);
void barge_collect_init(barge_context *context, barge_context *starting);
void barge_collect_take(barge_context *context, letter *arrived);
void barge_collect_check_debts(barge_context *context);
void barge_collect_release(barge_context *context);

#endif
