/* Finds out what an output's path is, and whether the commit will be able to replace it. This runs before the work, so
 * that a path that will not do costs the user nothing. */
#include "output_internal.h"

#include "util/util.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

static bool is_input(const struct stat *file, const char *const *inputs, size_t count) {
    for (size_t i = 0; inputs && i < count; i++) {
        if (!inputs[i]) continue;
        struct stat input;
        const int result = strcmp(inputs[i], "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(inputs[i], &input);
        if (result == 0 && is_same_file(file, &input)) return true;
    }
    return false;
}

/* A file in a folder of parts is an input too, unless it has one of the names that readers skip. */
static bool is_part_of_input(const char *path, const char *const *inputs, size_t count) {
    char folder[PATH_MAX];
    if (!realpath(path, folder)) return false;
    char *slash = strrchr(folder, '/');
    if (slash[1] == '.' || slash[1] == '_') return false;
    while (slash > folder) {
        *slash = '\0';
        struct stat file;
        if (stat(folder, &file) == 0 && is_input(&file, inputs, count)) return true;
        slash = strrchr(folder, '/');
    }
    return false;
}

/* /dev/stderr and /dev/fd/N lead here. */
static bool is_descriptor(const char *resolved) {
    return fnmatch("/proc/+([0-9])?(/task/+([0-9]))/fd/+([0-9])", resolved, FNM_EXTMATCH) == 0;
}

/* Follows links, even to a file that does not exist yet, so that the file is replaced and the link stays. It stops at
 * a descriptor, since the file behind that belongs to whoever opened it. False, with errno, if it cannot. */
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    char next[2 * PATH_MAX];
    snprintf(next, sizeof next, "%s%s", path[0] == '/' ? "" : "./", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        char *slash = strrchr(next, '/');
        const char *name = slash + 1;
        *slash = '\0';
        if (!realpath(slash == next ? "/" : next, resolved)) return false;
        const size_t folder_length = strlen(resolved);
        if (folder_length + 1 + strlen(name) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        barge_append(resolved, PATH_MAX, "/%s", name);
        if (is_descriptor(resolved)) return true;
        char link[PATH_MAX];
        const ssize_t link_length = readlink(resolved, link, sizeof link);
        if (link_length < 0) return true;
        const int kept = link[0] == '/' ? 0 : (int)folder_length + 1;
        snprintf(next, sizeof next, "%.*s%.*s", kept, resolved, (int)link_length, link);
    }
    errno = ELOOP;
    return false;
}

static bool is_mount_point(const char *path) {
#ifdef STATX_ATTR_MOUNT_ROOT
    struct statx file;
    return statx(AT_FDCWD, path, 0, 0, &file) == 0 && (file.stx_attributes & STATX_ATTR_MOUNT_ROOT);
#else
    return (void)path, false;
#endif
}

bool barge_check_replaceable(const barge_output *output, const char *path) {
    if (access(path, W_OK) != 0) return barge_output_fail(output);
    const char *reason = NULL;
    /* rmdir cannot remove a file, but Linux first asks whether we may remove that name, exactly as rename will. */
    if (rmdir(path) != 0 && errno == EPERM)
        reason = "it is another user's file in a sticky folder, or is append-only; write to another name";
    else if (is_mount_point(path))
        reason = "the file itself is a mount point; mount its folder instead, or redirect standard output to it";
    if (reason) barge_fail(output->context, BARGE_ERROR_OUTPUT, "cannot replace %s: %s", path, reason);
    return !reason;
}

static void use_stream(barge_output *output, int descriptor) {
    output->descriptor = descriptor;
    if (descriptor < 0) barge_output_fail(output);
    output->target.is_terminal = isatty(descriptor);
}

/* A copy of the descriptor shares its position, so the text goes after what is there, as the shell's own would. */
static void use_own_descriptor(barge_output *output, int number) {
    const int flags = fcntl(number, F_GETFL);
    /* One that closes on exec was not inherited. Launchers pass on none but the standard three, so it is MPI's. */
    const bool belongs_to_mpi =
        barge_ranks(output->context) > 1 && number > STDERR_FILENO && (fcntl(number, F_GETFD) & FD_CLOEXEC);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY || belongs_to_mpi) {
        errno = EBADF;
        barge_output_fail(output);
        return;
    }
    use_stream(output, fcntl(number, F_DUPFD_CLOEXEC, 0));
}

static void use_descriptor(barge_output *output, const char *resolved) {
    char own_folder[PATH_MAX] = "";
    if (realpath("/proc/self", own_folder)) BARGE_APPEND(own_folder, "/");
    if (strncmp(resolved, own_folder, strlen(own_folder)) == 0)
        use_own_descriptor(output, (int)strtol(strrchr(resolved, '/') + 1, NULL, 10));
    else
        use_stream(output, open(resolved, O_WRONLY | O_APPEND | O_CLOEXEC));
}

static bool is_standard_output(const struct stat *file) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(file, &standard);
}

/* `file` is null if there is none yet. */
static void examine_file(barge_output *output, const char *path, const struct stat *file) {
    output_target *target = &output->target;
    if (!resolve(path, target->final_path)) {
        barge_output_fail(output);
    } else if (is_descriptor(target->final_path)) {
        use_descriptor(output, target->final_path);
    } else if (file && is_standard_output(file)) {
        use_own_descriptor(output, STDOUT_FILENO);
    } else if (file && !S_ISREG(file->st_mode)) {
        use_stream(output, open(path, O_WRONLY | O_CLOEXEC));
    } else if (!file || barge_check_replaceable(output, target->final_path)) {
        target->kind = TARGET_FILE;
        memcpy(target->older_path, target->final_path, sizeof target->older_path);
    }
}

void barge_target_examine(barge_output *output, const char *path, const char *const *inputs, size_t input_count) {
    output_target *target = &output->target;
    const bool is_standard = !path || strcmp(path, "-") == 0;
    BARGE_APPEND(target->name, "%s", is_standard ? "standard output" : path);
    struct stat file;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0;
    const bool is_usable = exists || (errno == ENOENT && target->name[0]);
    if (!is_usable || getrandom(&target->token, sizeof target->token, 0) < 0) {
        barge_output_fail(output);
        return;
    }
    if (exists && (S_ISREG(file.st_mode) || S_ISDIR(file.st_mode)) &&
        (is_input(&file, inputs, input_count) || (!is_standard && is_part_of_input(path, inputs, input_count)))) {
        barge_fail(output->context, BARGE_ERROR_ARGUMENT, "%s is also an input; write to another file", target->name);
    } else if (is_standard) {
        use_own_descriptor(output, STDOUT_FILENO);
    } else if (exists ? S_ISDIR(file.st_mode) : ends_with_suffix(path, strlen(path), "/")) {
        target->kind = TARGET_FOLDER;
        barge_parts_examine(output);
    } else {
        target->compression = barge_compression_of_name(path);
        if (barge_compression_require(output->context, target->compression, path))
            examine_file(output, path, exists ? &file : NULL);
    }
}
