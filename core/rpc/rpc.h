/* Work that ranks do for each other without meeting in a collective: remote calls with futures, and the gather that
 * yields results as they arrive. Both travel as asynchronous messages. */
#ifndef BARGE_RPC_H
#define BARGE_RPC_H

#include <barge/collect.h>
#include <barge/remote.h>

/* Lets `context` take such messages, and records a failure in `starting`. */
void barge_rpc_create(barge_context *context, barge_context *starting);

/* Local, whether or not that succeeded. */
void barge_rpc_release(barge_context *context);

#endif
