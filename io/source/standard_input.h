/* Whether the launcher passes standard input on faithfully. */
#ifndef BARGE_STANDARD_INPUT_H
#define BARGE_STANDARD_INPUT_H

#include <barge/context.h>

#include <sys/stat.h>

enum { USUAL_PIPE_BYTES = 64 << 10 };

/* False, with the failure recorded, if `file` is a standard input that cannot be trusted. Ask before reading it, and
 * again once more than USUAL_PIPE_BYTES have come. */
bool barge_check_standard_input(barge_context *context, const struct stat *file, uint64_t bytes_read);

#endif
