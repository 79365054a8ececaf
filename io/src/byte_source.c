#include "byte_source.h"

#include "gzip.h"

#include <barge/memory.h>
#include <barge/numbers.h>

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *barge_source_name(const char *path) { return strcmp(path, "-") == 0 ? "standard input" : path; }

static bool fail_with_errno(const byte_source *source) {
    const int rank = barge_rank(source->context);
    if (rank == 0)
        barge_fail(source->context, BARGE_ERROR_INPUT, "cannot read %s: %s%s", source->name, strerror(errno),
                   errno == EISDIR ? "; name the files in it" : "");
    else
        barge_fail(source->context, BARGE_ERROR_INPUT,
                   "rank %d cannot read %s: %s; put it where every host sees it, or give it on standard input", rank,
                   source->name, strerror(errno));
    return false;
}

/* Files such as /dev/stdin and /proc/self/fd/3 are something else on every rank. */
static bool is_private_to_process(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

bool barge_source_open(byte_source *source, barge_context *context, const char *path) {
    *source = (byte_source){.context = context, .name = barge_source_name(path)};
    source->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (source->descriptor < 0 || fstat(source->descriptor, &file) != 0) return fail_with_errno(source);
    source->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    /* A larger pipe means fewer switches between the writer and this process. */
    if (S_ISFIFO(file.st_mode)) fcntl(source->descriptor, F_SETPIPE_SZ, 1 << 20);

    source->magic_bytes = barge_source_read_raw(source, source->magic, sizeof source->magic);
    const bool is_gzip = source->magic_bytes == 2 && memcmp(source->magic, "\x1f\x8b", 2) == 0;
    if (is_gzip && barge_gzip_require(context, source->name)) source->gzip = barge_gzip_decoder_create(source);
    source->is_plain_file = source->size > 0 && !is_gzip && !is_private_to_process(path);
    return !barge_failed(context);
}

void barge_source_close(byte_source *source) {
    if (source->context && source->descriptor >= 0) close(source->descriptor);
    barge_free(source->gzip);
    *source = (byte_source){0};
}

size_t barge_source_read_raw(byte_source *source, char *bytes, size_t capacity) {
    size_t filled = source->magic_bytes;
    memmove(bytes, source->magic, filled);
    source->magic_bytes = 0;
    while (filled < capacity && !source->ended) {
        const ssize_t got = read(source->descriptor, bytes + filled, capacity - filled);
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) fail_with_errno(source);
        source->ended = got <= 0;
        if (got <= 0) break;
        filled += (size_t)got;
        source->raw_bytes_read += (uint64_t)got;
    }
    return filled;
}

size_t barge_source_read(byte_source *source, char *text, size_t capacity) {
    const size_t filled =
        source->gzip ? barge_gzip_read(source, text, capacity) : barge_source_read_raw(source, text, capacity);
    source->drained = filled < capacity;
    return filled;
}

bool barge_source_read_at(const byte_source *source, char *text, size_t bytes, uint64_t offset) {
    for (size_t filled = 0; filled < bytes;) {
        const ssize_t got = pread(source->descriptor, text + filled, bytes - filled, (off_t)(offset + filled));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return fail_with_errno(source);
        if (got == 0) {
            barge_fail(source->context, BARGE_ERROR_INPUT, "%s shrank while it was being read", source->name);
            return false;
        }
        filled += (size_t)got;
    }
    return true;
}
