/* A source is up to three stages: the file's raw bytes, a decompressor, and a converter from UTF-16. Each of the last
 * two is chosen by looking at the first bytes of the stage before it, which works for pipes too. */
#include "byte_source.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "decompressor.h"
#include "file_system.h"
#include "standard_input.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/texts.h>

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20,  /* a larger pipe means fewer switches between its writer and this process */
    LONGEST_CHARACTER = 4, /* in UTF-16 */
    END_BYTES = 4096       /* of each end of a file, in its fingerprint */
};

struct transcoder {
    iconv_t converter;
    char *next;
    size_t left;
    char input[64 << 10];
};

const char *barge_source_name(const char *path) { return strcmp(path, "-") == 0 ? "standard input" : path; }

static bool fail_with_errno(const byte_source *source) {
    const int rank = barge_rank(source->context);
    if (rank == 0)
        barge_fail(source->context, BARGE_ERROR_INPUT, "cannot read %s: %s", source->name, strerror(errno));
    else
        barge_fail(source->context, BARGE_ERROR_INPUT,
                   "rank %d on %s cannot read %s: %s; put it where every host sees it, or give text through a pipe",
                   rank, barge_context_placement(source->context).host, source->name, strerror(errno));
    return false;
}

static bool refuse_changed(const byte_source *source) {
    barge_fail(source->context, BARGE_ERROR_INPUT,
               "%s changed while it was being read; wait until it is complete, or read a copy", source->name);
    return false;
}

/* A file that is renamed over this one does no harm to one rank, which keeps the old one. But other ranks may have
 * opened the new one. */
static bool is_replaced(const byte_source *source) {
    struct stat named;
    if (barge_ranks(source->context) == 1 || !source->is_plain_file) return false;
    return stat(source->name, &named) == 0 && !is_same_file(&named, &source->when_opened);
}

bool barge_source_check_unchanged(const byte_source *source) {
    const struct stat *then = &source->when_opened;
    if (!S_ISREG(then->st_mode)) return true;
    struct stat now;
    if (fstat(source->descriptor, &now) != 0) return fail_with_errno(source);
    const bool is_written = now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
                            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec;
    if (is_written || is_replaced(source)) return refuse_changed(source);
    return true;
}

bool barge_source_read_at(const byte_source *source, char *text, size_t bytes, uint64_t offset) {
    for (size_t filled = 0; filled < bytes;) {
        const ssize_t got = pread(source->descriptor, text + filled, bytes - filled, (off_t)(offset + filled));
        if (got < 0 && errno == EINTR) continue;
        if (got < 0) return fail_with_errno(source);
        if (got == 0) return refuse_changed(source);
        filled += (size_t)got;
    }
    return true;
}

static size_t take_ahead(look_ahead *ahead, char *bytes, size_t capacity) {
    const size_t count = barge_min(ahead->count, capacity);
    memcpy(bytes, ahead->bytes, count);
    ahead->count -= count;
    memmove(ahead->bytes, ahead->bytes + count, ahead->count);
    return count;
}

/* A pipe may stay silent for ever. False if the work is cancelled meanwhile. */
static bool wait_for_bytes(const byte_source *source) {
    enum { MILLISECONDS_BETWEEN_LOOKS = 100 };
    if (S_ISREG(source->when_opened.st_mode)) return true;
    struct pollfd wanted = {.fd = source->descriptor, .events = POLLIN};
    for (;;) {
        const int ready = poll(&wanted, 1, MILLISECONDS_BETWEEN_LOOKS);
        if (ready > 0 || (ready < 0 && errno != EINTR)) return true;
        if (barge_failed(source->context)) return false;
    }
}

size_t barge_source_read_raw(byte_source *source, char *bytes, size_t capacity) {
    size_t filled = take_ahead(&source->raw_ahead, bytes, capacity);
    while (filled < capacity && !source->ended) {
        source->ended = !wait_for_bytes(source);
        if (source->ended) break;
        const ssize_t got = read(source->descriptor, bytes + filled, capacity - filled);
        if (got > 0) {
            const bool was_small = source->raw_bytes_read <= USUAL_PIPE_BYTES;
            filled += (size_t)got;
            source->raw_bytes_read += (uint64_t)got;
            if (was_small && source->raw_bytes_read > USUAL_PIPE_BYTES)
                source->ended =
                    !barge_check_standard_input(source->context, &source->when_opened, source->raw_bytes_read);
        } else if (got == 0) {
            source->ended = true;
            barge_source_check_unchanged(source);
        } else if (!should_retry(source->descriptor, POLLIN)) {
            source->ended = true;
            fail_with_errno(source);
        }
    }
    return filled;
}

static size_t read_decompressed(byte_source *source, char *text, size_t capacity) {
    const size_t filled = take_ahead(&source->decompressed_ahead, text, capacity);
    if (barge_failed(source->context)) return filled;
    if (source->decompressor) return filled + barge_decompressor_read(source, text + filled, capacity - filled);
    return filled + barge_source_read_raw(source, text + filled, capacity - filled);
}

static size_t read_utf16(byte_source *source, char *text, size_t capacity) {
    transcoder *from = source->utf16;
    size_t room = capacity;
    while (!source->drained) {
        const size_t result = iconv(from->converter, &from->next, &from->left, &text, &room);
        if (result == (size_t)-1 && errno == E2BIG) break;
        const size_t kept = from->left; /* part of a character, if all is well */
        memmove(from->input, from->next, kept);
        from->next = from->input;
        if (kept < LONGEST_CHARACTER)
            from->left += read_decompressed(source, from->input + kept, sizeof from->input - kept);
        source->drained = from->left == kept;
        if (source->drained && kept > 0 && barge_source_check_unchanged(source))
            barge_fail(source->context, BARGE_ERROR_INPUT,
                       "%s: its UTF-16 is damaged or cut short; save it again as UTF-8", source->name);
    }
    return capacity - room;
}

size_t barge_source_read(byte_source *source, char *text, size_t capacity) {
    if (source->utf16) return read_utf16(source, text, capacity);
    const size_t filled = read_decompressed(source, text, capacity);
    source->drained = filled < capacity;
    return filled;
}

static void recognise_compression(byte_source *source) {
    look_ahead ahead = {0};
    ahead.count = barge_source_read_raw(source, ahead.bytes, sizeof ahead.bytes);
    source->raw_ahead = ahead;
    source->compression = barge_compression_of_bytes(ahead.bytes, ahead.count);
    if (source->compression) source->decompressor = barge_decompressor_create(source);
}

static void recognise_encoding(byte_source *source) {
    look_ahead ahead = {0};
    ahead.count = read_decompressed(source, ahead.bytes, sizeof ahead.bytes);
    source->decompressed_ahead = ahead;
    const bool has_utf16_mark = memcmp(ahead.bytes, "\xff\xfe", 2) == 0 || memcmp(ahead.bytes, "\xfe\xff", 2) == 0;
    if (!has_utf16_mark) return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        fail_with_errno(source);
        return;
    }
    source->utf16 = barge_allocate_zeroed(source->context, 1, sizeof *source->utf16);
    if (!source->utf16) {
        iconv_close(converter);
        return;
    }
    source->utf16->converter = converter;
    source->utf16->next = source->utf16->input;
}

/* Files such as /dev/stdin and /proc/self/fd/3 are something else on every rank. */
static bool is_private_to_process(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

bool barge_source_open(byte_source *source, barge_context *context, const char *path) {
    *source = (byte_source){.context = context, .name = barge_source_name(path)};
    source->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    barge_count_open(context);
    struct stat *file = &source->when_opened;
    if (source->descriptor < 0 || fstat(source->descriptor, file) != 0) return fail_with_errno(source);
    if (!barge_check_standard_input(context, file, 0)) return false;
    if (S_ISREG(file->st_mode)) source->size = (uint64_t)file->st_size;
    if (S_ISFIFO(file->st_mode)) fcntl(source->descriptor, F_SETPIPE_SZ, PIPE_BYTES);

    recognise_compression(source);
    recognise_encoding(source);
    source->is_shared = source->size > 0 && !is_private_to_process(path);
    source->is_plain_file = source->is_shared && !source->compression && !source->utf16;
    return !barge_failed(context);
}

void barge_source_close(byte_source *source) {
    if (source->context && source->descriptor >= 0) close(source->descriptor);
    if (source->utf16) iconv_close(source->utf16->converter);
    barge_free(source->utf16);
    barge_decompressor_destroy(source->decompressor);
    *source = (byte_source){0};
}

uint64_t barge_source_fingerprint(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return 0;
    char ends[2][END_BYTES] = {0};
    const size_t bytes = barge_min((uint64_t)file.st_size, END_BYTES);
    if (pread(descriptor, ends[0], bytes, 0) < 0) return 0;
    if (pread(descriptor, ends[1], bytes, file.st_size - (off_t)bytes) < 0) return 0;
    const uint64_t hash = barge_text_hash((barge_text){.bytes = (const char *)ends, .size = sizeof ends});
    return (hash + barge_mix((uint64_t)file.st_size)) | 1;
}

bool barge_source_is_same(barge_context *context, const char *path, uint64_t fingerprint) {
    barge_count_open(context);
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_same = barge_source_fingerprint(descriptor) == fingerprint;
    if (descriptor >= 0) close(descriptor);
    return is_same;
}

uint64_t barge_source_stamp(const char *path) {
    struct stat file;
    if (is_private_to_process(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode)) return 0;
    const uint64_t changed = barge_mix((uint64_t)file.st_mtim.tv_sec) + (uint64_t)file.st_mtim.tv_nsec;
    return barge_mix(barge_mix(changed) + (uint64_t)file.st_size) | 1;
}

bool barge_source_open_same(byte_source *source, barge_context *context, const char *path, uint64_t fingerprint) {
    if (!barge_source_open(source, context, path)) return false;
    if (barge_source_fingerprint(source->descriptor) == fingerprint) return true;
    if (barge_rank(context) == 0) return refuse_changed(source);
    barge_fail(context, BARGE_ERROR_INPUT, "%s: it has changed, or is not the same file on rank %d as on rank 0",
               source->name, barge_rank(context));
    return false;
}
