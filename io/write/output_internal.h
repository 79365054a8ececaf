/* The state of an output, which the files of this module share. */
#ifndef BARGE_OUTPUT_INTERNAL_H
#define BARGE_OUTPUT_INTERNAL_H

#include "source/source.h"
#include "write.h"

#include <limits.h>

typedef enum target_kind {
    TARGET_STREAM, /* a pipe, device or inherited descriptor, which rank 0 writes directly */
    TARGET_FILE,   /* replaced by renaming a temporary file */
    TARGET_FOLDER  /* each rank replaces a part of its own in that way */
} target_kind;

/* What rank 0 found out about the path, and tells the others. */
typedef struct output_target {
    target_kind kind;
    compression_format compression;
    bool is_terminal;
    uint64_t token; /* random; no other job's temporary file has it in its name */
    /* The paths come last. */
    char name[PATH_MAX];       /* as the user knows it */
    char final_path[PATH_MAX]; /* with links resolved; in a folder, this rank's part */
    char older_path[PATH_MAX]; /* if it exists, it is about to be replaced, and passes on its permissions */
} output_target;

struct barge_output {
    barge_context *context;
    output_target target;
    char temporary_path[PATH_MAX + 64]; /* empty for a stream */
    bool is_binary, is_recurring;

    /* The file that is being written. */
    int descriptor;       /* -1 on ranks that do not write */
    int claim;            /* holds the lock that tells a live temporary file from a leftover, or is -1 */
    bool has_temporary;   /* which this rank must remove, unless it is committed */
    bool is_started;      /* the ranks have opened the temporary file, or tried to */
    bool is_damaged;      /* a write failed, so it must not be committed */
    bool is_shared;       /* every rank has the temporary file open */
    bool must_reach_disk; /* before the commit */
    bool made_folder;
    uint64_t bytes; /* of the file so far, on ranks that write */
};

/* Records errno as the reason why the output cannot be written. Always false. */
bool barge_output_fail(const barge_output *output);

/* Collective. Creates the temporary file the first time; until then a killed run leaves nothing behind. */
barge_status barge_output_start(barge_output *output);

/* Claims a range of a shared file. Without that, NFS clients write back whole pages over each other's ends. */
bool barge_output_lock(const barge_output *output, uint64_t offset, uint64_t bytes);

/* Records ARGUMENT unless the output is one uncompressed file or a pipe; `what` is for the message. From then on, a
 * commit returns only when the file and its name are on disk. */
void barge_output_make_binary(barge_output *output, const char *what);

/* Records ARGUMENT unless Parquet can go to the output, and LIMIT if this rank needs the module and lacks it. */
void barge_output_check_parquet(barge_output *output);

/* Renames the temporary file to the final one, or records why not. */
void barge_output_rename(barge_output *output);

/* On rank 0: fills in the target, and opens a stream; or records why the path will not do. */
void barge_target_examine(barge_output *output, const char *path, const char *const *inputs, size_t input_count);

/* False, with the failure recorded, if the existing file `path` cannot be removed or renamed over. */
bool barge_check_replaceable(const barge_output *output, const char *path);

/* Creates the temporary file with the owner and permissions of the `older` one, as far as that gives nobody more rights
 * than they had. Returns its descriptor, or -1. */
int barge_create_like_older(const barge_output *output, const struct stat *older);

/* For folders of parts. The first is for rank 0, and refuses one that holds anything but Barge's own earlier output.
 * The second is for the other ranks, whose hosts may each have a folder of that name. */
void barge_parts_examine(barge_output *output);
void barge_parts_check_access(const barge_output *output);
void barge_parts_name(barge_output *output, const char *extension);
barge_status barge_parts_commit(barge_output *output);

/* The table format that the output's name asks for; TSV if it asks for none. */
barge_table_format barge_table_format_of_name(const barge_output *output);

#endif
