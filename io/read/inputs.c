/* Replaces folders by the parts in them. */
#include "inputs.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Spark's rules: names that start with a dot are not data, nor are files that are still being copied, nor names that
 * start with an underscore, unless they are those of a partition such as "_day=1". */
static int is_part(const struct dirent *entry) {
    const char *name = entry->d_name, *ending = strrchr(name, '.');
    if (ending && strcmp(ending, "._COPYING_") == 0) return false;
    return name[0] != '.' && (name[0] != '_' || strchr(name, '='));
}

/* A line or two of prose can pass for edges between names. */
static bool is_documentation(const char *name) {
    const char *ending = strrchr(name, '.');
    return barge_is_among((barge_text){name, strcspn(name, ".")}, "readme license licence copying notice changelog") ||
           (ending && barge_is_among(text_of(ending), ".md .rst"));
}

static int in_byte_order(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void add_path(barge_context *context, const char *path, int depth, text_buffer *list) {
    enum { DEEPEST = 16 };
    struct stat file;
    if (strcmp(path, "-") == 0 || stat(path, &file) != 0 || !S_ISDIR(file.st_mode)) {
        if (barge_text_reserve(context, list, list->bytes + strlen(path) + 1))
            list->bytes = (size_t)(stpcpy(list->text + list->bytes, path) + 1 - list->text);
        return;
    }
    struct dirent **entries = NULL;
    errno = ELOOP;
    const int count = depth < DEEPEST ? scandir(path, &entries, is_part, in_byte_order) : -1;
    if (count < 0) barge_fail(context, BARGE_ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    for (int i = 0; i < count; i++) {
        char part[PATH_MAX + NAME_MAX + 2] = "";
        BARGE_APPEND(part, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        if (is_documentation(entries[i]->d_name))
            barge_fail(context, BARGE_ERROR_INPUT,
                       "%s: this is documentation, not a part of the table; move it out of "
                       "the folder, or name the parts themselves",
                       part);
        if (!barge_failed(context)) add_path(context, part, depth + 1, list);
        free(entries[i]);
    }
    free(entries);
}

barge_status barge_list_inputs(barge_context *context, const char *const *paths, size_t count, barge_text_list *files) {
    *files = (barge_text_list){.count = 0};
    __attribute__((cleanup(barge_text_release))) text_buffer list = {.text = NULL};
    if (barge_rank(context) == 0)
        for (size_t i = 0; i < count; i++) add_path(context, paths[i], 0, &list);
    enum { BYTES, PARTS, SIZES };
    uint64_t sizes[SIZES] = {[BYTES] = list.bytes};
    for (size_t at = 0; at < list.bytes; at++) sizes[PARTS] += list.text[at] == '\0';
    BARGE_TRY(barge_broadcast(context, 0, sizes, sizeof sizes));
    files->storage = barge_allocate(context, sizes[BYTES], 1);
    files->items = barge_allocate(context, sizes[PARTS], sizeof *files->items);
    if (files->storage && list.bytes > 0) memcpy(files->storage, list.text, list.bytes);
    BARGE_TRY(barge_broadcast(context, 0, files->storage, sizes[BYTES]));
    for (const char *path = files->storage; path && files->count < sizes[PARTS]; path += strlen(path) + 1)
        files->items[files->count++] = text_of(path);
    return BARGE_OK;
}
