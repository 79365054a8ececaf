/* A text file that all ranks and threads write together, and that appears whole or not at all. */
#ifndef BARGE_OUTPUT_H
#define BARGE_OUTPUT_H

#include <barge/texts.h>

typedef struct barge_output barge_output;

/* Collective. Checks that `path`, as rank 0 sees it, can be written and is none of the `inputs`; nothing there changes
 * until the commit. Null or "-" is rank 0's standard output, a name ending in .gz is compressed, and a folder gets
 * a part from each rank and then _SUCCESS, in place of any earlier ones. Devices and pipes
 * are written as they are, so they cannot be taken back. The caller owns the result.
 * Errors: OUTPUT, ARGUMENT for an input, LIMIT for gzip in a build without it. Cost: constant. */
BARGE_API barge_status barge_output_open(barge_context *context, const char *path, const char *const *inputs,
                                         size_t input_count, barge_output **created);

/* Writes piece number `piece` at `text` and returns its end. It runs on several threads at once, and may be asked for
 * the same piece twice. */
typedef char *barge_piece_fn(uint64_t piece, char *text, void *user);

/* Collective. Appends this rank's `pieces`, each of at most `piece_bytes`, after those of the lower ranks. Ranks write
 * their own parts if all can see the file; otherwise rank 0 writes for them, a few pieces at a time.
 * Errors: OUTPUT, MEMORY. Cost: linear; memory for a few pieces per thread, or up to 128 MiB on several ranks. */
BARGE_API barge_status barge_output_write(barge_output *output, uint64_t pieces, size_t piece_bytes,
                                          barge_piece_fn *format, void *user);

/* Collective. Appends rank 0's `text`; in a folder, each rank's to its own part. Errors as above. */
BARGE_API barge_status barge_output_print(barge_output *output, const char *text);

/* Collective. Puts the file in place of any older one. Errors: OUTPUT. */
BARGE_API barge_status barge_output_commit(barge_output *output);

/* Local. Discards what was not committed. Null is ignored. */
BARGE_API void barge_output_destroy(barge_output *output);

/* Local. The file that holds the text until the commit, or "" if there is none: a program's signal handler should
 * remove it. The output owns the string. */
BARGE_API const char *barge_output_temporary_path(const barge_output *output);

/* Local. Whether committing one would replace the other. */
BARGE_API bool barge_output_same_file(const barge_output *a, const barge_output *b);

#endif
