/* Decompresses a byte source. */
#ifndef BARGE_DECOMPRESSOR_H
#define BARGE_DECOMPRESSOR_H

#include "byte_source.h"

/* For the source's compression. Null, with the failure recorded, if it cannot. */
decompressor *barge_decompressor_create(const byte_source *source);
void barge_decompressor_destroy(decompressor *decoder);

/* Fills `text`, except at the end or on a failure, which it records. */
size_t barge_decompressor_read(byte_source *source, char *text, size_t capacity);

#endif
