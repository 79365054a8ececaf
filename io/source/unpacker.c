#include "unpacker.h"

#include <barge/memory.h>

#include <archive.h>

struct unpacker {
    struct archive *archive;
    char input[256 << 10];
};

static la_ssize_t supply(struct archive *archive, void *user, const void **bytes) {
    (void)archive;
    byte_source *source = user;
    *bytes = source->unpacker->input;
    return (la_ssize_t)barge_source_read_raw(source, source->unpacker->input, sizeof source->unpacker->input);
}

static void fail(const byte_source *source) {
    const char *reason = source->unpacker->archive ? archive_error_string(source->unpacker->archive) : NULL;
    barge_fail(source->context, BARGE_ERROR_INPUT, "%s: the %s data is corrupt or cut short (%s); get the file again",
               source->name, source->compression, reason ? reason : "no reason given");
}

unpacker *barge_unpacker_create(byte_source *source) {
    unpacker *decoder = source->unpacker = barge_allocate(source->context, 1, sizeof *decoder);
    if (!decoder) return NULL;
    struct archive *archive = decoder->archive = archive_read_new();
    struct archive_entry *entry = NULL;
    if (!archive || archive_read_support_filter_zstd(archive) < ARCHIVE_WARN ||
        archive_read_support_filter_xz(archive) < ARCHIVE_WARN ||
        archive_read_support_filter_bzip2(archive) < ARCHIVE_WARN ||
        archive_read_support_format_raw(archive) != ARCHIVE_OK ||
        archive_read_support_format_empty(archive) != ARCHIVE_OK ||
        archive_read_open(archive, source, NULL, supply, NULL) != ARCHIVE_OK || archive_filter_count(archive) < 2 ||
        archive_read_next_header(archive, &entry) < ARCHIVE_OK)
        fail(source);
    return decoder;
}

void barge_unpacker_destroy(unpacker *decoder) {
    if (decoder) archive_read_free(decoder->archive);
    barge_free(decoder);
}

size_t barge_unpacker_read(byte_source *source, char *text, size_t capacity) {
    struct archive *archive = source->unpacker->archive;
    size_t filled = 0;
    for (la_ssize_t got = archive_format(archive) != ARCHIVE_FORMAT_EMPTY;
         got > 0 && filled<capacity; filled += got> 0 ? (size_t)got : 0)
        if ((got = archive_read_data(archive, text + filled, capacity - filled)) < 0) fail(source);
    return filled;
}
