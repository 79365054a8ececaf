/* A stored graph: rows in order of id, as docs/formats.md describes them. */
#ifndef BARGE_STORED_H
#define BARGE_STORED_H

#include "binary.h"

#include <barge/read.h>

#define STORED_MAGIC                                                                                                   \
    "\x89"                                                                                                             \
    "BARGE\r\n"

enum {
    IS_UNDIRECTED = 1,
    HAS_WEIGHTS = 2,
    HAS_NAMES = 4,
    HAS_LABELS = 8,
    HAS_WIDE_TARGETS = 16,
    WEIGHTS_ARE_LENGTHS = 32,
    STORED_FLAGS = 63
};
enum { STORED_VERSION = 1 };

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
    return column == NAME_BYTES || column == LABEL_BYTES ? 1 : column == TARGETS && !(flags & HAS_WIDE_TARGETS) ? 4 : 8;
}

/* Collective. barge_graph_read for one stored graph, whose barge_source_print on rank 0 is `print`. */
barge_status barge_stored_read(barge_context *context, const char *path, uint64_t print,
                               const barge_read_options *options, barge_graph **created, barge_read_report *report);

#endif
