/* The life of an output. The text goes to a temporary file beside the target, which is renamed once every rank has
 * succeeded, so the target is always whole. */
#include "output_internal.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { SECONDS_A_DAY = 24 * 60 * 60 };

/* A byte that no file reaches, so that locking it never gets in the way of the ranks' own locks. */
static const struct flock claim_lock = {.l_type = F_WRLCK, .l_start = INT64_MAX - 1, .l_len = 1};

bool barge_output_fail(const barge_output *output) {
    barge_fail(output->context, BARGE_ERROR_OUTPUT, "cannot write %s: %s", output->target.name, strerror(errno));
    return false;
}

typedef struct file_path {
    char text[PATH_MAX];
} file_path;

/* With its last slash. */
static file_path folder_of(const output_target *target) {
    file_path folder = {""};
    BARGE_APPEND(folder.text, "%s", target->final_path);
    strrchr(folder.text, '/')[1] = '\0';
    return folder;
}

/* How the names of all temporary files for this target start, whichever job makes them. */
static file_path temporary_prefix(const output_target *target) {
    const char *name = strrchr(target->final_path, '/') + 1;
    file_path prefix = {""};
    BARGE_APPEND(prefix.text, ".barge-%016llx-",
                 (unsigned long long)barge_text_hash((barge_text){.bytes = name, .size = strlen(name)}));
    return prefix;
}

static void name_temporary(barge_output *output) {
    const output_target *target = &output->target;
    output->temporary_path[0] = '\0';
    BARGE_APPEND(output->temporary_path, "%s%s%016llx.tmp", folder_of(target).text, temporary_prefix(target).text,
                 (unsigned long long)target->token);
}

static void create_temporary(barge_output *output) {
    struct stat older;
    const bool replaces = stat(output->target.older_path, &older) == 0;
    output->must_reach_disk = replaces;
    output->descriptor = replaces ? barge_create_like_older(output, &older)
                                  : open(output->temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    barge_count_open(output->context);
    output->has_temporary = output->descriptor >= 0;
    if (!output->has_temporary) barge_output_fail(output);
}

/* Closes and removes whatever has not been committed. */
static void discard(barge_output *output) {
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->claim >= 0) close(output->claim);
    if (output->has_temporary) unlink(output->temporary_path);
    output->descriptor = -1;
    output->claim = -1;
    output->has_temporary = false;
}

/* Its paths are mostly empty room, which need not travel. */
static barge_status share_target(barge_context *context, output_target *target) {
    enum { PATHS = 3 };
    char *const paths[PATHS] = {target->name, target->final_path, target->older_path};
    char packed[sizeof *target];
    char *end = mempcpy(packed, target, offsetof(output_target, name));
    for (size_t i = 0; i < PATHS; i++) end = stpcpy(end, paths[i]) + 1;
    uint64_t bytes = (uint64_t)(end - packed);
    BARGE_TRY(barge_broadcast(context, 0, &bytes, sizeof bytes));
    BARGE_TRY(barge_broadcast(context, 0, packed, bytes));
    memcpy(target, packed, offsetof(output_target, name));
    const char *next = packed + offsetof(output_target, name);
    for (size_t i = 0; i < PATHS; i++) next += stpcpy(paths[i], next) + 1 - paths[i];
    return BARGE_OK;
}

static barge_status plan(barge_output *output) {
    barge_context *context = output->context;
    BARGE_TRY(share_target(context, &output->target));
    const target_kind kind = output->target.kind;
    if (kind == TARGET_FOLDER) barge_parts_name(output, "txt");
    if (kind == TARGET_FOLDER && barge_rank(context) != 0) barge_parts_check_access(output);
    if (kind != TARGET_STREAM) name_temporary(output);
    if (kind == TARGET_FILE && barge_rank(context) == 0) {
        /* Only a trial. The token changes after it, so no host has seen the name of the real file. */
        create_temporary(output);
        discard(output);
    }
    if (kind == TARGET_FILE) barge_output_renew(output);
    return barge_agree(context, "barge_output_open");
}

barge_status barge_output_open(barge_context *context, const char *path, const char *const *inputs, size_t input_count,
                               barge_output **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    barge_output *output = barge_allocate_zeroed(context, 1, sizeof *output);
    if (output) {
        output->context = context;
        output->descriptor = -1;
        output->claim = -1;
        if (barge_rank(context) == 0) barge_target_examine(output, path, inputs, input_count);
    }
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK && output) status = plan(output);
    if (created) *created = status == BARGE_OK ? output : NULL;
    if (status != BARGE_OK || !created) barge_output_destroy(output);
    return status;
}

barge_context *barge_output_context(const barge_output *output) { return output->context; }

static void refuse_binary(const barge_output *output, const char *what) {
    barge_fail(output->context, BARGE_ERROR_ARGUMENT, "%s is one uncompressed binary file, so it cannot go to %s", what,
               output->target.name);
}

void barge_output_make_binary(barge_output *output, const char *what) {
    const output_target *target = &output->target;
    if (target->kind == TARGET_FOLDER || target->compression || target->is_terminal) refuse_binary(output, what);
    output->is_binary = true;
}

void barge_output_make_recurring(barge_output *output, const char *what) {
    barge_output_make_binary(output, what);
    if (output->target.kind != TARGET_FILE) refuse_binary(output, what);
    output->is_recurring = true;
}

/* A name is never used twice. NFS clients cache names, and would take it for the file that it used to be, which is by
 * now the committed one. */
void barge_output_renew(barge_output *output) {
    discard(output);
    output->is_started = false;
    output->is_damaged = false;
    output->bytes = 0;
    output->target.token++;
    name_temporary(output);
}

/* A job locks its temporary file before it writes to it. Where that tells nothing, the file's age has to. */
static bool is_abandoned(int descriptor) {
    struct stat file;
    if (fstat(descriptor, &file) != 0) return false;
    struct flock lock = claim_lock;
    if (file.st_size > 0 && fcntl(descriptor, F_OFD_GETLK, &lock) == 0) return lock.l_type == F_UNLCK;
    return time(NULL) - file.st_mtime > SECONDS_A_DAY;
}

void barge_output_remove_leftovers(const barge_output *output) {
    DIR *folder = opendir(folder_of(&output->target).text);
    if (!folder) return;
    const file_path prefix = temporary_prefix(&output->target);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) != 0) continue;
        const int descriptor = openat(dirfd(folder), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0) continue;
        const bool is_leftover = is_abandoned(descriptor);
        close(descriptor);
        if (is_leftover) unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

static bool set_lock(const barge_output *output, short type, uint64_t offset, uint64_t bytes) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)offset, .l_len = (off_t)bytes};
    return fcntl(output->descriptor, F_SETLK, &range) == 0 || errno == ENOSYS; /* Lustre is coherent without locks */
}

bool barge_output_lock(const barge_output *output, uint64_t offset, uint64_t bytes) {
    return bytes == 0 || set_lock(output, F_WRLCK, offset, bytes);
}

static void close_descriptor(barge_output *output) {
    if (output->descriptor >= 0 && close(output->descriptor) != 0) barge_output_fail(output);
    output->descriptor = -1;
}

/* The ranks write their own parts of a file only if all of them can open it and lock it. */
static barge_status share_temporary(barge_output *output) {
    const uint64_t rank = (uint64_t)barge_rank(output->context);
    if (rank != 0) {
        output->descriptor = open(output->temporary_path, O_WRONLY | O_CLOEXEC);
        barge_count_open(output->context);
    }
    uint64_t all_can =
        output->descriptor >= 0 && set_lock(output, F_WRLCK, rank, 1) && set_lock(output, F_UNLCK, rank, 1);
    BARGE_TRY(barge_reduce(output->context, &all_can, 1, BARGE_UINT64, BARGE_MIN));
    output->is_shared = all_can;
    if (!all_can && rank != 0) close_descriptor(output);
    return BARGE_OK;
}

barge_status barge_output_start(barge_output *output) {
    if (output->is_started) return BARGE_OK;
    output->is_started = true;
    output->must_reach_disk = output->is_binary;
    if (output->target.kind == TARGET_STREAM) return BARGE_OK;

    barge_context *context = output->context;
    const bool is_folder = output->target.kind == TARGET_FOLDER;
    if (is_folder) output->made_folder = mkdir(output->target.name, 0777) == 0;
    if (is_folder || barge_rank(context) == 0) create_temporary(output);
    if (output->has_temporary && output->is_recurring) {
        /* The lock belongs to the open file, so this copy keeps it until after the rename. */
        output->claim = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 0);
        fcntl(output->claim, F_OFD_SETLK, &claim_lock);
    }
    /* A power cut must not find the older file gone and the new one not yet written. A new name risks nothing. */
    uint64_t must_reach_disk = output->must_reach_disk || output->is_binary;
    BARGE_TRY(barge_reduce(context, &must_reach_disk, 1, BARGE_UINT64, BARGE_MAX));
    output->must_reach_disk = must_reach_disk;
    return is_folder || barge_ranks(context) == 1 ? BARGE_OK : share_temporary(output);
}

/* Pipes, devices and some file systems have nothing to force. */
static bool force_to_disk(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP; }

void barge_output_rename(barge_output *output) {
    if (rename(output->temporary_path, output->target.final_path) == 0) {
        output->has_temporary = false;
    } else if (errno == ENOENT || output->is_recurring) {
        barge_output_fail(output);
    } else {
        barge_fail(output->context, BARGE_ERROR_OUTPUT, "cannot replace %s: %s; what it was to hold is kept in %s",
                   output->target.final_path, strerror(errno), output->temporary_path);
        output->has_temporary = false;
    }
}

/* A folder that may be written but not read cannot be opened, and so cannot be forced. */
static void force_name_to_disk(const barge_output *output) {
    const int folder = open(folder_of(&output->target).text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    if (!force_to_disk(folder)) barge_output_fail(output);
    close(folder);
}

barge_status barge_output_commit(barge_output *output) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output->context;
    BARGE_TRY(barge_output_start(output));
    if (output->must_reach_disk && output->descriptor >= 0 && !force_to_disk(output->descriptor))
        barge_output_fail(output);
    close_descriptor(output); /* network file systems report a full disk only now */
    if (output->is_damaged) barge_fail(context, BARGE_ERROR_OUTPUT, "%s is incomplete", output->target.name);
    const barge_status status = barge_agree(context, __func__);
    output->is_damaged = status != BARGE_OK;
    if (output->is_damaged) return status;

    if (output->target.kind == TARGET_FOLDER) return barge_parts_commit(output);
    if (output->target.kind == TARGET_FILE && barge_rank(context) == 0) {
        barge_output_rename(output);
        if (output->is_binary) force_name_to_disk(output);
    }
    return barge_agree(context, __func__);
}

void barge_output_destroy(barge_output *output) {
    if (!output) return;
    discard(output);
    if (output->made_folder) rmdir(output->target.name); /* only if it is empty */
    barge_free(output);
}

const char *barge_output_temporary_path(const barge_output *output) { return output->temporary_path; }

bool barge_output_same_file(const barge_output *a, const barge_output *b) {
    return a->target.kind != TARGET_STREAM && strcmp(a->target.final_path, b->target.final_path) == 0;
}
