#include "byte_source.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "gzip.h"
#include "unpacker.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/texts.h>

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *barge_source_name(const char *path) { return strcmp(path, "-") == 0 ? "standard input" : path; }

static bool fail_with_errno(const byte_source *source) {
    const int rank = barge_rank(source->context);
    if (rank == 0)
        barge_fail(source->context, BARGE_ERROR_INPUT, "cannot read %s: %s", source->name, strerror(errno));
    else
        barge_fail(source->context, BARGE_ERROR_INPUT,
                   "rank %d on %s cannot read %s: %s; put it where every host sees it, or give text on standard input",
                   rank, barge_context_placement(source->context).host, source->name, strerror(errno));
    return false;
}

/* Files such as /dev/stdin and /proc/self/fd/3 are something else on every rank. */
static bool is_private_to_process(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

struct transcoder {
    iconv_t converter;
    char *next;
    size_t left;
    char input[64 << 10];
};

static size_t take_ahead(look_ahead *ahead, char *bytes, size_t capacity) {
    const size_t count = barge_min(ahead->count, capacity);
    memmove(bytes, ahead->bytes, count);
    memmove(ahead->bytes, ahead->bytes + count, ahead->count -= count);
    return count;
}

static bool starts_with(const look_ahead *ahead, const char *mark) {
    return ahead->count >= strlen(mark) && memcmp(ahead->bytes, mark, strlen(mark)) == 0;
}

static size_t read_unpacked(byte_source *source, char *text, size_t capacity) {
    const size_t filled = take_ahead(&source->unpacked_ahead, text, capacity);
    if (barge_failed(source->context)) return filled;
    return filled + (source->gzip       ? barge_gzip_read
                     : source->unpacker ? barge_unpacker_read
                                        : barge_source_read_raw)(source, text + filled, capacity - filled);
}

static size_t read_utf16(byte_source *source, char *text, size_t capacity) {
    transcoder *from = source->utf16;
    size_t room = capacity;
    while (iconv(from->converter, &from->next, &from->left, &text, &room) != (size_t)-1 || errno != E2BIG) {
        const size_t kept = from->left; /* part of a character, if all is well */
        memmove(from->input, from->next, kept);
        from->next = from->input;
        if (kept < 4) from->left += read_unpacked(source, from->input + kept, sizeof from->input - kept);
        if (from->left > kept) continue;
        if (kept > 0)
            barge_fail(source->context, BARGE_ERROR_INPUT,
                       "%s: its UTF-16 is damaged or cut short; save it again as UTF-8", source->name);
        source->drained = true;
        break;
    }
    return capacity - room;
}

static void recognise_compression(byte_source *source) {
    look_ahead ahead = {0};
    ahead.count = barge_source_read_raw(source, ahead.bytes, sizeof ahead.bytes);
    source->raw_ahead = ahead;
    if (starts_with(&ahead, "\x1f\x8b")) {
        source->compression = "gzip";
        if (barge_gzip_require(source->context, source->name)) source->gzip = barge_gzip_decoder_create(source);
        return;
    }
    const bool is_bzip2 = starts_with(&ahead, "BZh") && ahead.bytes[3] >= '1' && ahead.bytes[3] <= '9';
    source->compression = starts_with(&ahead, "\x28\xb5\x2f\xfd") ? "zstd"
                          : starts_with(&ahead, "\xfd\x37zXZ")    ? "xz"
                          : is_bzip2                              ? "bzip2"
                                                                  : NULL;
    if (source->compression) source->unpacker = barge_unpacker_create(source);
}

static void recognise_encoding(byte_source *source) {
    look_ahead ahead = {0};
    ahead.count = read_unpacked(source, ahead.bytes, sizeof ahead.bytes);
    source->unpacked_ahead = ahead;
    if (!starts_with(&ahead, "\xff\xfe") && !starts_with(&ahead, "\xfe\xff")) return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) {
        fail_with_errno(source);
    } else if ((source->utf16 = barge_allocate_zeroed(source->context, 1, sizeof *source->utf16))) {
        source->utf16->converter = converter;
        source->utf16->next = source->utf16->input;
    } else {
        iconv_close(converter);
    }
}

bool barge_source_open(byte_source *source, barge_context *context, const char *path) {
    *source = (byte_source){.context = context, .name = barge_source_name(path)};
    source->descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    if (source->descriptor < 0 || fstat(source->descriptor, &file) != 0) return fail_with_errno(source);
    source->size = S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
    /* A larger pipe means fewer switches between the writer and this process. */
    if (S_ISFIFO(file.st_mode)) fcntl(source->descriptor, F_SETPIPE_SZ, 1 << 20);

    recognise_compression(source);
    recognise_encoding(source);
    source->is_shared = source->size > 0 && !is_private_to_process(path);
    source->is_plain_file = source->is_shared && !source->compression && !source->utf16;
    return !barge_failed(context);
}

uint64_t barge_source_print(int descriptor) {
    char ends[2][4096] = {0};
    struct stat file;
    if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode)) return 0;
    const size_t bytes = barge_min((uint64_t)file.st_size, sizeof *ends);
    if (pread(descriptor, ends[0], bytes, 0) < 0 || pread(descriptor, ends[1], bytes, file.st_size - (off_t)bytes) < 0)
        return 0;
    return (barge_text_hash((barge_text){(const char *)ends, sizeof ends}) + barge_mix((uint64_t)file.st_size)) | 1;
}

bool barge_source_is_same(const char *path, uint64_t print) {
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const bool is_same = barge_source_print(descriptor) == print;
    if (descriptor >= 0) close(descriptor);
    return is_same;
}

bool barge_source_open_same(byte_source *source, barge_context *context, const char *path, uint64_t print) {
    if (!barge_source_open(source, context, path)) return false;
    if (barge_source_print(source->descriptor) == print) return true;
    barge_fail(context, BARGE_ERROR_INPUT, "%s: it has changed, or is not the same file on rank %d as on rank 0",
               source->name, barge_rank(context));
    return false;
}

void barge_source_close(byte_source *source) {
    if (source->context && source->descriptor >= 0) close(source->descriptor);
    if (source->utf16) iconv_close(source->utf16->converter);
    barge_free(source->utf16);
    barge_unpacker_destroy(source->unpacker);
    barge_free(source->gzip);
    *source = (byte_source){0};
}

size_t barge_source_read_raw(byte_source *source, char *bytes, size_t capacity) {
    size_t filled = take_ahead(&source->raw_ahead, bytes, capacity);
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
    if (source->utf16) return read_utf16(source, text, capacity);
    const size_t filled = read_unpacked(source, text, capacity);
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
