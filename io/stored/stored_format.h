/* The layout of a stored graph: compressed sparse rows (CSR) in order of id, with names and labels kept likewise. */
#ifndef BARGE_STORED_FORMAT_H
#define BARGE_STORED_FORMAT_H

#include "binary.h"
#include "stored.h"

enum {
    IS_UNDIRECTED = 1,
    HAS_WEIGHTS = 2,
    HAS_NAMES = 4,
    HAS_LABELS = 8,
    HAS_WIDE_TARGETS = 16,
    WEIGHTS_ARE_LENGTHS = 32,
    IS_BIPARTITE = 64,
    STORED_FLAGS = 127
};
enum { STORED_VERSION = 1 };

/* Each column of ends is followed by the column that it divides among the vertices. */
typedef enum stored_column {
    IDS,
    ARC_ENDS,
    TARGETS,
    WEIGHTS,
    NAME_ENDS,
    NAME_BYTES,
    LABEL_ENDS,
    LABEL_BYTES,
    STORED_COLUMNS
} stored_column;

typedef struct stored_header {
    file_mark mark;
    uint64_t counts[STORED_COLUMNS], checksums[STORED_COLUMNS];
    uint64_t checksum;
} stored_header;

static inline size_t stored_item_bytes(uint32_t flags, stored_column column) {
    if (column == NAME_BYTES || column == LABEL_BYTES) return 1;
    if (column == TARGETS && !(flags & HAS_WIDE_TARGETS)) return sizeof(uint32_t);
    return sizeof(uint64_t);
}

#endif
