/* The compression formats, for reading and for writing. */
#ifndef BARGE_COMPRESSION_H
#define BARGE_COMPRESSION_H

#include <barge/context.h>

typedef enum compression_format {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_XZ,
    COMPRESSION_BZIP2,
    COMPRESSION_FORMATS
} compression_format;

/* Input is recognised by its first bytes, and output by its name. */
compression_format barge_compression_of_bytes(const char *bytes, size_t count);
compression_format barge_compression_of_name(const char *name);

/* Such as ".gz", or "" for none. */
const char *barge_compression_suffix(compression_format format);

/* False, with the failure recorded, if this build lacks the library that the file `name` needs. */
bool barge_compression_require(barge_context *context, compression_format format, const char *name);

/* Compresses `text` into one member at `room`, which is aligned to 64 and has barge_compressed_bound bytes. Members
 * may be joined, so threads and ranks need no common state. Returns its size, or records MEMORY and returns 0. */
size_t barge_compress(barge_context *context, compression_format format, const char *text, size_t bytes, char *room);
size_t barge_compressed_bound(compression_format format, size_t text_bytes);

#endif
