/* What Barge's own binary files share: columns of little-endian items that all ranks write or read a part of, each with
 * a checksum that any split of it adds up to. docs/formats.md describes the files. */
#ifndef BARGE_BINARY_H
#define BARGE_BINARY_H

#include "source/source.h"

#include <barge/output.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written as memory holds them");

/* Opens every header, in every version. */
typedef struct file_mark {
    char magic[8];
    uint32_t version, flags;
} file_mark;

/* Items have 1 or 4 bytes, or a multiple of 8. `first` is the place of the first one in its column. */
uint64_t barge_checksum(const void *items, size_t item_bytes, uint64_t first, size_t count);

/* Gives `count` of this rank's items from its `first`. It runs on several threads at once. */
typedef void fill_fn(uint64_t first, size_t count, void *items, const void *user);

/* This rank's part of a column. */
typedef struct binary_column {
    uint64_t count;
    size_t item_bytes;
    fill_fn *fill;
    const void *user;
} binary_column;

/* Collective. The checksum of the whole column, and its number of items. */
barge_status barge_column_measure(barge_context *context, binary_column column, uint64_t *checksum, uint64_t *count);

/* Collective. Writes a header, whose last 8 bytes become its checksum, and then the columns. */
barge_status barge_binary_write(barge_output *output, void *header, size_t header_bytes, const binary_column *columns,
                                size_t column_count);

/* Local. Reads a header of the `expected` kind and version, or records why not. `kind` is for the message. */
bool barge_header_read(const byte_source *source, file_mark expected, const char *kind, const char *advice,
                       void *header, size_t header_bytes);

/* Local, on all threads. Reads part of the column at `offset`, and returns that part's checksum. */
uint64_t barge_column_read(const byte_source *source, uint64_t offset, size_t item_bytes, uint64_t first,
                           uint64_t count, void *items);

/* Records that the file is damaged. Always false. */
bool barge_refuse_damaged(const byte_source *source, const char *advice);

#endif
