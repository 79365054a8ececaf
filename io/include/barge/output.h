/** \file
 * A file that all ranks and threads write together, and that appears whole or not at all. barge_table_write and
 * barge_graph_store fill one. */
#ifndef BARGE_OUTPUT_H
#define BARGE_OUTPUT_H

#include <barge/context.h>

/** A file that is being written. */
typedef struct barge_output barge_output;

/** Collective. Checks that `path`, as rank 0 sees it, can be written and is none of the `inputs`; nothing there changes
 * until the commit. The caller owns the result.
 *
 * - Null or "-" is rank 0's standard output.
 * - A name that ends in .gz, .zst, .xz or .bz2 is compressed.
 * - A folder gets a part from each rank and then _SUCCESS, in place of any earlier ones.
 * - Devices, pipes and descriptors (/dev/stderr, /dev/fd/3) are written as they are, so they cannot be taken back.
 *
 * Errors: OUTPUT; ARGUMENT for an input; LIMIT for a compression that this build left out. Cost: constant. */
BARGE_API barge_status barge_output_open(barge_context *context, const char *path, const char *const *inputs,
                                         size_t input_count, barge_output **created);

/** Collective. Puts the file in place. If it replaces an older one, it is first forced to disk, and takes over that
 * one's permissions. Errors: OUTPUT. */
BARGE_API barge_status barge_output_commit(barge_output *output);

/** Local. Discards what was not committed. Null is ignored. */
BARGE_API void barge_output_destroy(barge_output *output);

#endif
