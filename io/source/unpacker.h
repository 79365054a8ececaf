/* zstd, xz and bzip2 through libarchive. A build without it has unpacker_absent.c instead. */
#ifndef BARGE_UNPACKER_H
#define BARGE_UNPACKER_H

#include "byte_source.h"

/* Null, with the failure recorded, if it cannot. */
unpacker *barge_unpacker_create(byte_source *source);
void barge_unpacker_destroy(unpacker *decoder);

/* Fills `text`, except at the end or on a failure, which it records. */
size_t barge_unpacker_read(byte_source *source, char *text, size_t capacity);

#endif
