/* What Barge's own binary files share: columns of little-endian items that all ranks write or read a part of, each with
 * a checksum that any split of it adds up to. */
#ifndef BARGE_BINARY_H
#define BARGE_BINARY_H

#include "source/source.h"
#include "write/write.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are written as memory holds them");

/* Opens every header, in every version. */
typedef struct file_mark {
    char magic[8];
    uint32_t version, flags;
} file_mark;

typedef struct binary_kind {
    file_mark newest;   /* with every flag that it may have */
    const char *name;   /* for messages, such as "a checkpoint" */
    const char *advice; /* what to do about a file that cannot be read */
} binary_kind;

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

/* A column that holds rank 0's `bytes`. */
binary_column barge_column_of_bytes(const barge_context *context, const void *bytes, size_t count);

/* Collective. The checksum of the whole column, and its number of items. */
barge_status barge_column_measure(barge_context *context, binary_column column, uint64_t *checksum, uint64_t *count);

/* Collective. Writes a header, whose last 8 bytes become its checksum, and then the columns. */
barge_status barge_binary_write(barge_output *output, void *header, size_t header_bytes, const binary_column *columns,
                                size_t column_count);

/* Local. Reads a header of this kind, in any version up to the newest, or records why not. */
bool barge_header_read(const byte_source *source, const binary_kind *kind, void *header, size_t header_bytes);

/* Local, on all threads. Reads part of the column at `offset`, and returns that part's checksum. */
uint64_t barge_column_read(const byte_source *source, uint64_t offset, size_t item_bytes, uint64_t first,
                           uint64_t count, void *items);

/* Records that the file is damaged, or has changed. Always false. */
bool barge_refuse_damaged(const byte_source *source, const binary_kind *kind);

#endif
