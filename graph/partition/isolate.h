/* Runs code that takes liberties with its process in a child process, where they harm nobody. */
#ifndef BARGE_ISOLATE_H
#define BARGE_ISOLATE_H

#include <barge/context.h>

/* Fills in `result`, and returns a code of its own. */
typedef int isolated_fn(void *result, const void *user);

/* Local. Waits while `function` runs in a copy of this process that has no open files, none of the caller's signal
 * handlers, and rand() as a new program has it. Only its `*code` and the `bytes` of `result` come back. If it does not
 * return, this records a failure that mentions `name`, and is false. */
bool barge_run_isolated(barge_context *context, const char *name, isolated_fn *function, const void *user, void *result,
                        size_t bytes, int *code);

#endif
