/* Where output goes: a temporary file beside the target, renamed once every rank has succeeded. */
#include "output_internal.h"

#include "source/source.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void barge_output_fail(const barge_output *output) {
    barge_fail(output->context, BARGE_ERROR_OUTPUT, "cannot write %s: %s", output->target.name, strerror(errno));
}

static bool has_suffix(const char *text, const char *suffix) {
    return strlen(text) >= strlen(suffix) && strcasecmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static bool is_input(const struct stat *file, const char *const *inputs, size_t count) {
    for (size_t i = 0; inputs && i < count; i++) {
        struct stat input;
        if (!inputs[i]) continue;
        const int result = strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input);
        if (result == 0 && is_same_file(file, &input)) return true;
    }
    return false;
}

/* Follows links, even to a file that does not exist yet, so that the file is replaced and the link stays. */
static bool resolve(const char *path, char *resolved) {
    enum { MOST_LINKS = 40 };
    char next[2 * PATH_MAX], link[PATH_MAX];
    snprintf(next, sizeof next, "%s%s", path[0] == '/' ? "" : "./", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        char *name = strrchr(next, '/');
        *name++ = '\0';
        if (!realpath(*next ? next : "/", resolved)) return false;
        const size_t folder = strlen(resolved);
        errno = ENAMETOOLONG;
        if (folder + 1 + strlen(name) >= PATH_MAX) return false;
        stpcpy(stpcpy(resolved + folder, "/"), name);
        const ssize_t length = readlink(resolved, link, sizeof link);
        if (length < 0) return true;
        snprintf(next, sizeof next, "%.*s%.*s", link[0] == '/' ? 0 : (int)folder + 1, resolved, (int)length, link);
    }
    errno = ELOOP;
    return false;
}

/* A file in a folder of parts is an input too. */
static bool is_part_of_input(const char *path, const char *const *inputs, size_t count) {
    char folder[PATH_MAX];
    struct stat file;
    if (!realpath(path, folder) || strchr("._", strrchr(folder, '/')[1])) return false;
    for (char *slash; (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        if (stat(folder, &file) == 0 && is_input(&file, inputs, count)) return true;
    }
    return false;
}

/* It takes the permissions of the file that it will replace, before it holds anything. */
static int create_temporary(const output_target *target) {
    struct stat old;
    const bool replaces = stat(target->final_path, &old) == 0;
    const int descriptor = open(target->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (descriptor < 0 || !replaces) return descriptor;
    const bool same_group =
        fchown(descriptor, old.st_uid, old.st_gid) == 0 || fchown(descriptor, (uid_t)-1, old.st_gid) == 0;
    fchmod(descriptor, old.st_mode & (same_group ? 0777 : 0707));
    return descriptor;
}

/* Names the temporary file, and tries it out so that a bad path is known before the work rather than after. */
static bool plan_temporary(output_target *target, const char *path) {
    if (!resolve(path, target->final_path)) return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t unique = barge_mix((uint64_t)getpid() << 32 ^ (uint64_t)now.tv_sec << 30 ^ (uint64_t)now.tv_nsec);
    snprintf(target->temporary, sizeof target->temporary, "%.*s/.barge-%016llx.tmp",
             (int)(strrchr(target->final_path, '/') - target->final_path), target->final_path,
             (unsigned long long)unique);
    const int descriptor = create_temporary(target);
    return descriptor >= 0 && close(descriptor) == 0 && unlink(target->temporary) == 0;
}

static void examine_path(barge_output *output, const char *path, const char *const *inputs, size_t input_count) {
    output_target *target = &output->target;
    const bool is_standard = !path || strcmp(path, "-") == 0;
    snprintf(target->name, sizeof target->name, "%s", is_standard ? "standard output" : path);
    target->is_gzip = has_suffix(target->name, ".gz");
    target->is_csv = has_suffix(target->name, ".csv") || has_suffix(target->name, ".csv.gz");
    if (target->is_gzip && !barge_compression_require(output->context, COMPRESSION_GZIP, target->name)) return;

    struct stat file, standard;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    bool usable = true;
    target->is_folder = !is_standard && (exists ? S_ISDIR(file.st_mode) : has_suffix(path, "/"));
    if (exists && (S_ISREG(file.st_mode) || target->is_folder) &&
        (is_input(&file, inputs, input_count) || (!is_standard && is_part_of_input(path, inputs, input_count)))) {
        barge_fail(output->context, BARGE_ERROR_ARGUMENT, "%s is also an input; write to another file", target->name);
    } else if (target->is_folder) {
        usable = barge_parts_check(output);
    } else if (is_standard || (exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&file, &standard))) {
        usable = (output->descriptor = dup(STDOUT_FILENO)) >= 0;
    } else if (exists ? !S_ISREG(file.st_mode) : errno != ENOENT || !*path) {
        usable = (output->descriptor = open(path, O_WRONLY | O_CLOEXEC)) >= 0;
    } else {
        usable = (!exists || access(path, W_OK) == 0) && plan_temporary(target, path);
    }
    if (!usable) barge_output_fail(output);
    target->is_terminal = isatty(output->descriptor);
}

barge_status barge_output_open(barge_context *context, const char *path, const char *const *inputs, size_t input_count,
                               barge_output **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    barge_output *output = barge_allocate_zeroed(context, 1, sizeof *output);
    if (output) {
        output->context = context;
        output->descriptor = -1;
        if (barge_rank(context) == 0) examine_path(output, path, inputs, input_count);
    }
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK && output) status = barge_broadcast(context, 0, &output->target, sizeof output->target);
    if (status == BARGE_OK && output && output->target.is_folder) barge_parts_name(output, "txt");
    if (created) *created = status == BARGE_OK ? output : NULL;
    if (status != BARGE_OK) barge_output_destroy(output);
    return status;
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

barge_status barge_output_start(barge_output *output) {
    if (output->started || !output->target.temporary[0]) return BARGE_OK;
    barge_context *context = output->context;
    const int rank = barge_rank(context);
    output->started = true;
    const bool is_folder = output->target.is_folder;
    output->made_folder = is_folder && mkdir(output->target.name, 0777) == 0;
    if ((rank == 0 || is_folder) && (output->descriptor = create_temporary(&output->target)) < 0)
        barge_output_fail(output);
    barge_status status = barge_agree(context, "barge_output_write");
    if (status != BARGE_OK || barge_ranks(context) == 1 || is_folder) return status;

    if (rank != 0) output->descriptor = open(output->target.temporary, O_WRONLY | O_CLOEXEC);
    uint64_t shared = output->descriptor >= 0 && set_lock(output, F_WRLCK, (uint64_t)rank, 1) &&
                      set_lock(output, F_UNLCK, (uint64_t)rank, 1);
    status = barge_reduce(context, &shared, 1, BARGE_UINT64, BARGE_MIN);
    output->shared = shared;
    if (!shared && rank != 0) close_descriptor(output);
    return status;
}

barge_status barge_output_commit(barge_output *output) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output->context;
    barge_status status = barge_output_start(output);
    if (status != BARGE_OK) return status;
    if (output->must_reach_disk && output->started && output->descriptor >= 0 && fdatasync(output->descriptor) != 0)
        barge_output_fail(output);
    close_descriptor(output); /* network file systems report a full disk only now */
    if (output->damaged) barge_fail(context, BARGE_ERROR_OUTPUT, "%s is incomplete", output->target.name);
    status = barge_agree(context, __func__);
    if (status != BARGE_OK) return status;
    const output_target *target = &output->target;
    if (target->is_folder) return barge_parts_commit(output);
    if (barge_rank(context) == 0 && target->temporary[0] && rename(target->temporary, target->final_path) != 0)
        barge_output_fail(output);
    return barge_agree(context, __func__);
}

void barge_output_destroy(barge_output *output) {
    if (!output) return;
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->started && (barge_rank(output->context) == 0 || output->target.is_folder))
        unlink(output->target.temporary);
    if (output->made_folder) rmdir(output->target.name); /* only if it is empty */
    barge_free(output);
}

const char *barge_output_temporary_path(const barge_output *output) { return output->target.temporary; }

bool barge_output_same_file(const barge_output *a, const barge_output *b) {
    return a->target.temporary[0] && strcmp(a->target.final_path, b->target.final_path) == 0;
}
