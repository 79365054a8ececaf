#ifndef BARGE_OUTPUT_INTERNAL_H
#define BARGE_OUTPUT_INTERNAL_H

#include <barge/output.h>

#include <limits.h>

/* What rank 0 found out about the path, and tells the others. */
typedef struct output_target {
    char name[PATH_MAX];           /* as the user knows it */
    char final_path[PATH_MAX];     /* with links resolved */
    char temporary[PATH_MAX + 32]; /* empty for what is written directly */
    bool is_gzip, is_csv, is_terminal;
    bool is_folder; /* of parts: each rank has its own two paths, and writes only those */
} output_target;

struct barge_output {
    barge_context *context;
    output_target target;
    int descriptor; /* -1 on ranks that do not write */
    bool started;
    bool damaged; /* a write failed, so it must not be committed */
    bool shared;  /* every rank has the temporary file open */
    bool made_folder;
    bool must_reach_disk; /* before it replaces the old file */
    uint64_t length;      /* of a shared file so far */
};

/* Collective. Creates the temporary file the first time; until then a killed run leaves nothing behind. */
barge_status barge_output_start(barge_output *output);

/* For folders of parts. The first refuses one that holds anything but Barge's own earlier output. */
bool barge_parts_check(barge_output *output);
void barge_parts_name(barge_output *output, const char *extension);
barge_status barge_parts_commit(barge_output *output);

/* Records errno as the reason why the output cannot be written. */
void barge_output_fail(const barge_output *output);

/* Claims a range of a shared file. Without that, NFS clients write back whole pages over each other's ends. */
bool barge_output_lock(const barge_output *output, uint64_t offset, uint64_t bytes);

#endif
