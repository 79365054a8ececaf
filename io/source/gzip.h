/* gzip through ISA-L. A build without it has gzip_absent.c instead, where barge_gzip_require fails. */
#ifndef BARGE_GZIP_H
#define BARGE_GZIP_H

#include "byte_source.h"

/* False, with the failure recorded, if this build cannot handle the file `name`. */
bool barge_gzip_require(barge_context *context, const char *name);

/* The caller frees it with barge_free. It takes over the source's unread bytes. */
gzip_decoder *barge_gzip_decoder_create(byte_source *source);

/* Fills `text`, except at the end or on a failure, which it records. */
size_t barge_gzip_read(byte_source *source, char *text, size_t capacity);

/* Compresses `text` into one member somewhere in `scratch`, points `member` at it, and returns its size. */
size_t barge_gzip_compress(const char *text, size_t bytes, char *scratch, const char **member);
size_t barge_gzip_scratch_bytes(size_t text_bytes);

#endif
