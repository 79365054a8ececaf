/* Counts what a rank asks of the network and the file system in each phase of a job. Unlike times, these counts are the
 * same on any machine, so a small one can show how a job would scale. */
#include "runtime.h"

void barge_phase_begin(barge_context *context, barge_phase phase) { context->usage.phase = phase; }

void barge_count_open(barge_context *context) { atomic_fetch_add(&context->usage.opens[context->usage.phase], 1); }

void barge_count_message(barge_context *context, int peer, uint64_t bytes) {
    usage_state *usage = &context->usage;
    context->traffic.bytes += bytes;
    context->traffic.messages++;
    usage->bytes[usage->phase] += bytes;
    usage->messages[usage->phase]++;
    if (usage->phases_of_peer) usage->phases_of_peer[peer] |= (uint8_t)(1U << usage->phase);
}

barge_usage barge_context_usage(const barge_context *context, barge_phase phase) {
    const usage_state *usage = &context->usage;
    barge_usage used = {
        .messages = usage->messages[phase], .bytes = usage->bytes[phase], .opens = atomic_load(&usage->opens[phase])};
    for (int rank = 0; rank < context->ranks; rank++) used.peers += usage->phases_of_peer[rank] >> phase & 1U;
    return used;
}
