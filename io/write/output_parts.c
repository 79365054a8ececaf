/* A folder with a part for each rank, as Hadoop and Spark write them. _SUCCESS is there only while the parts are
 * complete and of one run. */
#include "output_internal.h"

#include "util/util.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

static const char success[] = "_SUCCESS";

static bool matches(const char *pattern, const char *name) { return fnmatch(pattern, name, FNM_EXTMATCH) == 0; }

static bool is_own_part(const char *name) { return matches("part-+([0-9])-barge.+([a-z])", name); }

static void examine_entry(barge_output *output, const char *name) {
    output_target *target = &output->target;
    if (matches("@(.|..|.barge-*.tmp)", name)) return;
    if (!is_own_part(name) && strcmp(name, success) != 0) {
        barge_fail(output->context, BARGE_ERROR_ARGUMENT,
                   "%s holds \"%s\", which Barge did not write; give an empty or new folder", target->name, name);
        return;
    }
    char path[PATH_MAX] = "";
    BARGE_APPEND(path, "%s/%s", target->name, name);
    barge_check_replaceable(output, path);
    if (is_own_part(name)) memcpy(target->older_path, path, sizeof path);
}

void barge_parts_examine(barge_output *output) {
    const char *path = output->target.name;
    if (mkdir(path, 0777) == 0) {
        rmdir(path); /* it was only a trial */
        return;
    }
    DIR *folder = errno == EEXIST && access(path, W_OK) == 0 ? opendir(path) : NULL;
    if (!folder) {
        barge_output_fail(output);
        return;
    }
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        examine_entry(output, entry->d_name);
    closedir(folder);
}

void barge_parts_check_access(const barge_output *output) {
    if (access(output->target.name, W_OK) == 0) return;
    char path[PATH_MAX];
    memcpy(path, output->target.name, sizeof path);
    if (errno == ENOENT && access(dirname(path), W_OK) == 0) return;
    barge_fail(output->context, BARGE_ERROR_OUTPUT, "rank %d cannot write %s: %s", barge_rank(output->context),
               output->target.name, strerror(errno));
}

void barge_parts_name(barge_output *output, const char *extension) {
    output_target *target = &output->target;
    target->final_path[0] = '\0';
    BARGE_APPEND(target->final_path, "%s/part-%05d-barge.%s", target->name, barge_rank(output->context), extension);
}

static void remove_entry(const barge_output *output, DIR *folder, const char *name) {
    if (unlinkat(dirfd(folder), name, 0) != 0 && errno != ENOENT) barge_output_fail(output);
}

/* Every rank does this, since hosts may each have a folder of that name. */
static void remove_earlier_output(const barge_output *output) {
    DIR *folder = opendir(output->target.name);
    if (!folder) {
        barge_output_fail(output);
        return;
    }
    remove_entry(output, folder, success);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        if (is_own_part(entry->d_name) && !barge_failed(output->context)) remove_entry(output, folder, entry->d_name);
    closedir(folder);
}

barge_status barge_parts_commit(barge_output *output) {
    remove_earlier_output(output);
    BARGE_TRY(barge_agree(output->context, "barge_output_commit"));
    barge_output_rename(output);
    BARGE_TRY(barge_agree(output->context, "barge_output_commit"));
    char marker[PATH_MAX + sizeof success] = "";
    BARGE_APPEND(marker, "%s/%s", output->target.name, success);
    const int descriptor = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) != 0) barge_output_fail(output);
    return barge_agree(output->context, "barge_output_commit");
}
