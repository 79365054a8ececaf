/* The stored module reads and writes Barge's own binary files, which docs/formats.md describes. Users get
 * <barge/store.h> and <barge/checkpoint_file.h>. This header adds what the reader and the commands need. */
#ifndef BARGE_STORED_H
#define BARGE_STORED_H

#include <barge/checkpoint_file.h>
#include <barge/read.h>
#include <barge/store.h>

/* The first 8 bytes of a stored graph. */
#define STORED_MAGIC "\211BARGE\r\n"

/* Collective. barge_graph_read for one stored graph, whose barge_source_fingerprint on rank 0 is `fingerprint`. */
BARGE_INTERNAL barge_status barge_stored_read(barge_context *context, const char *path, uint64_t fingerprint,
                                              const barge_read_options *options, barge_graph **created,
                                              barge_read_report *report);

/* Local. The temporary file of the next save, for a signal handler to remove. It changes with every save. */
BARGE_INTERNAL const char *barge_checkpoint_temporary_path(const barge_checkpoint *checkpoint);

#endif
