/* The context itself, for the modules of core. Those above the runtime keep their own state behind a pointer. */
#ifndef BARGE_RUNTIME_STATE_H
#define BARGE_RUNTIME_STATE_H

#include "team.h"

#include <pthread.h>
#include <stdatomic.h>

/* What a rank is doing, for the message that says where it was lost. */
typedef struct rank_activity {
    char phase[32], call[96];
} rank_activity;

typedef struct usage_state {
    barge_phase phase;
    uint64_t messages[PHASES], bytes[PHASES];
    _Atomic uint64_t opens[PHASES];
    uint8_t *phases_of_peer; /* per rank, a bit for each phase that has sent to it; null in a starting context */
} usage_state;

struct barge_context {
    MPI_Comm communicator;
    int rank, ranks;
    barge_context_options options; /* with the defaults filled in */
    pthread_t owner;
    barge_placement placement;
    team_state team;
    atomic_size_t bytes_since_memory_check;
    _Atomic uint64_t bytes_covered_by_check;
    _Atomic double memory_check_time;

    atomic_bool cancelled; /* until a thread of the library records that as a failure */
    atomic_bool failed;    /* set by the thread that then fills `pending` */
    barge_error pending;   /* known to this rank only */
    barge_error error;     /* the last one agreed */
    barge_status broken;   /* once set, collectives return it without talking */

    pthread_mutex_t activity_lock; /* the heartbeat's thread reads it */
    rank_activity activity;
    barge_traffic traffic;
    usage_state usage;

    struct comm_state *comm;
    struct remote_calls *remote; /* made on first use */
    struct collections *collections;
    struct gpu_state *gpu; /* null on the CPU */
    int mailboxes_made;
};

/* Either may be null, to leave it as it is. */
void barge_activity_note(barge_context *context, const char *phase, const char *call);

/* From any thread. */
rank_activity barge_activity_read(barge_context *context);

void barge_count_message(barge_context *context, int peer, uint64_t bytes);

/* Makes the context unusable because a rank or the network is lost. Unlike barge_fail, this needs no agreement. */
void barge_break(barge_context *context, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
