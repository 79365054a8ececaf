/* A folder with a part per rank. _SUCCESS is there only while the parts are complete and of one run. */
#include "output_internal.h"
#include "text/layout.h"
#include "util/util.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char success[] = "_SUCCESS";

static bool matches(const char *pattern, const char *name) { return fnmatch(pattern, name, FNM_EXTMATCH) == 0; }
static bool is_own_part(const char *name) { return matches("part-+([0-9])-barge.@(tsv|csv|txt)", name); }

bool barge_parts_check(barge_output *output) {
    const char *path = output->target.name;
    if (mkdir(path, 0777) == 0) return rmdir(path) == 0;
    DIR *folder = errno == EEXIST && access(path, W_OK) == 0 ? opendir(path) : NULL;
    if (!folder) return false;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!is_own_part(entry->d_name) && strcmp(entry->d_name, success) != 0 &&
            !matches("@(.|..|.barge-*.tmp)", entry->d_name))
            barge_fail(output->context, BARGE_ERROR_ARGUMENT,
                       "%s holds \"%s\", which Barge did not write; give an empty or new folder", path, entry->d_name);
    closedir(folder);
    return true;
}

void barge_parts_name(barge_output *output, const char *extension) {
    output_target *target = &output->target;
    const int rank = barge_rank(output->context);
    target->final_path[0] = target->temporary[0] = '\0';
    BARGE_APPEND(target->final_path, "%s/part-%05d-barge.%s", target->name, rank, extension);
    BARGE_APPEND(target->temporary, "%s/.barge-%d-%d.tmp", target->name, rank, (int)getpid());
}

/* Every rank does this, since hosts may each have a folder of that name. */
static bool remove_earlier_output(const barge_output *output) {
    DIR *folder = opendir(output->target.name);
    if (!folder) return false;
    bool removed = unlinkat(dirfd(folder), success, 0) == 0 || errno == ENOENT;
    for (const struct dirent *entry; removed && (entry = readdir(folder));)
        removed = !is_own_part(entry->d_name) || unlinkat(dirfd(folder), entry->d_name, 0) == 0 || errno == ENOENT;
    closedir(folder);
    return removed;
}

barge_status barge_parts_commit(barge_output *output) {
    barge_context *context = output->context;
    if (!remove_earlier_output(output)) barge_output_fail(output);
    barge_status status = barge_agree(context, "barge_output_commit");
    if (status != BARGE_OK) return status;
    if (rename(output->target.temporary, output->target.final_path) != 0) barge_output_fail(output);
    status = barge_agree(context, "barge_output_commit");
    if (status != BARGE_OK) return status;
    char marker[PATH_MAX + sizeof success] = "";
    BARGE_APPEND(marker, "%s/%s", output->target.name, success);
    const int descriptor = open(marker, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0 || close(descriptor) != 0) barge_output_fail(output);
    return barge_agree(context, "barge_output_commit");
}
