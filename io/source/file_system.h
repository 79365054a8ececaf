/* Small helpers around POSIX files, for readers and writers alike. */
#ifndef BARGE_FILE_SYSTEM_H
#define BARGE_FILE_SYSTEM_H

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether the first `length` bytes of `name` end with `suffix`, in any case. */
static inline bool ends_with_suffix(const char *name, size_t length, const char *suffix) {
    const size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strncasecmp(name + length - suffix_length, suffix, suffix_length) == 0;
}

/* After a read (POLLIN) or write (POLLOUT) has failed: whether to try it again. A parent may have left a pipe
 * non-blocking. That flag is shared with the parent, so this waits for the pipe, and leaves the flag alone. */
static inline bool should_retry(int descriptor, short event) {
    if (errno != EAGAIN) return errno == EINTR;
    struct pollfd wanted = {.fd = descriptor, .events = event};
    return poll(&wanted, 1, -1) >= 0 || errno == EINTR;
}

#endif
