/* The two ways in which ranks and threads share the parsing of a file. Both are collective. */
#ifndef BARGE_PARSE_H
#define BARGE_PARSE_H

#include "text.h"

enum { PIECE_BYTES = 256 << 10, MOST_STREAMS_PER_RANK = 16 };

/* The plain files are laid end to end, and each rank reads a range of that. It makes the parsers that it needs. */
barge_status barge_readers_parse_ranges(file_reader *readers, size_t count, const row_destination *into);

/* Each file is read from start to end by one rank. */
barge_status barge_readers_parse_streams(file_reader *readers, size_t count);

/* With few streams, the ranks whose numbers leave the same remainder by their count share the parsing of one. */
static inline bool share_parsing(const barge_context *context, size_t streams) {
    return 2 * streams <= (size_t)barge_ranks(context);
}

#endif
