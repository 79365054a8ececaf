#include "unpacker.h"

unpacker *barge_unpacker_create(byte_source *source) {
    barge_fail(source->context, BARGE_ERROR_LIMIT,
               "%s: this build cannot read %s; install libarchive-dev and build again, or use a pipe with %s -dc",
               source->name, source->compression, source->compression);
    return NULL;
}

void barge_unpacker_destroy(unpacker *decoder BARGE_UNUSED) {}

size_t barge_unpacker_read(byte_source *source BARGE_UNUSED, char *text BARGE_UNUSED, size_t capacity BARGE_UNUSED) {
    return 0;
}
