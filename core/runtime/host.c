/* Reads limits and load from Linux's /proc and from control groups of either version. A file that is missing means no
 * limit. */
#include "host.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const uint64_t unlimited = UINT64_MAX;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* Field number `field`, from 0, of what follows `label` on the first line that starts with it. Gives `otherwise` unless
 * the field starts with a digit, and so for the "max" and "-1" that stand for no limit. */
static uint64_t read_field(const char *folder, const char *name, const char *label, int field, uint64_t otherwise) {
    FILE *file = open_in(folder, name);
    if (!file) return otherwise;
    char line[128];
    const char *text = NULL;
    while (!text && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0) text = line + strlen(label);
    fclose(file);
    if (!text) return otherwise;
    text += strspn(text, " ");
    for (int skipped = 0; skipped < field; skipped++) {
        text += strcspn(text, " ");
        text += strspn(text, " ");
    }
    return *text >= '0' && *text <= '9' ? strtoull(text, NULL, 10) : otherwise;
}

static uint64_t read_limit(const char *folder, const char *name) { return read_field(folder, name, "", 0, unlimited); }

static uint64_t left_of(uint64_t limit, uint64_t used) {
    return limit == unlimited ? unlimited : limit - barge_min(limit, used);
}

static bool lists(char *controllers, const char *wanted) {
    for (const char *name = strsep(&controllers, ","); name; name = strsep(&controllers, ","))
        if (strcmp(name, wanted) == 0) return true;
    return false;
}

/* Appends the path of the process's control group for `controller`, which is "" for version 2. */
static void append_group(const char *root, const char *controller, char *folder, size_t capacity) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return;
    char line[PATH_MAX / 2];
    while (fgets(line, sizeof line, file)) {
        char *rest = line; /* NUMBER:CONTROLLERS:PATH */
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && lists(controllers, controller)) barge_append(folder, capacity, "%s", strsep(&rest, "\n"));
    }
    fclose(file);
}

/* The least that `allowance` gives for the process's control group and those above it. A container may see its own
 * group as the topmost, under a path that does not exist there; the walk upwards finds that too. */
static uint64_t tightest(const char *root, const char *controller, uint64_t (*allowance)(const char *folder)) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controller);
    const size_t top = strlen(folder);
    append_group(root, controller, folder, sizeof folder);
    uint64_t least = unlimited;
    for (;;) {
        least = barge_min(least, allowance(folder));
        char *slash = strrchr(folder + top, '/');
        if (!slash) return least;
        *slash = '\0';
    }
}

/* Cached file pages do not count as used, in either version, since the kernel drops them first. */
static uint64_t memory_in_version_2(const char *folder) {
    const uint64_t limit = read_limit(folder, "memory.max");
    if (limit == unlimited) return unlimited;
    const uint64_t private_bytes = read_field(folder, "memory.stat", "anon ", 0, 0);
    return left_of(limit, private_bytes + read_field(folder, "memory.stat", "shmem ", 0, 0));
}

static uint64_t swap_in_version_2(const char *folder) {
    return left_of(read_limit(folder, "memory.swap.max"), read_field(folder, "memory.swap.current", "", 0, 0));
}

static uint64_t used_in_version_1(const char *folder) {
    const uint64_t private_bytes = read_field(folder, "memory.stat", "total_rss ", 0, 0);
    return private_bytes + read_field(folder, "memory.stat", "total_shmem ", 0, 0);
}

static uint64_t memory_in_version_1(const char *folder) {
    return left_of(read_limit(folder, "memory.limit_in_bytes"), used_in_version_1(folder));
}

static uint64_t memory_and_swap_in_version_1(const char *folder) {
    const uint64_t swapped = read_field(folder, "memory.stat", "total_swap ", 0, 0);
    return left_of(read_limit(folder, "memory.memsw.limit_in_bytes"), used_in_version_1(folder) + swapped);
}

uint64_t barge_host_memory(const char *root) {
    const uint64_t kibibyte = 1024;
    const uint64_t plenty = unlimited / 4 / kibibyte;
    uint64_t memory = read_field(root, "proc/meminfo", "MemAvailable:", 0, plenty) * kibibyte;
    memory = barge_min(memory, tightest(root, "", memory_in_version_2));
    memory = barge_min(memory, tightest(root, "memory", memory_in_version_1));
    uint64_t swap = read_field(root, "proc/meminfo", "SwapFree:", 0, 0) * kibibyte;
    if (swap == 0) return memory;
    swap = barge_min(swap, tightest(root, "", swap_in_version_2));
    return barge_min(memory + swap, tightest(root, "memory", memory_and_swap_in_version_1));
}

static uint64_t cores_of(uint64_t quota, uint64_t period) {
    return quota == unlimited || period == 0 ? unlimited : barge_divide_up(quota, period);
}

static uint64_t cores_in_version_2(const char *folder) {
    return cores_of(read_limit(folder, "cpu.max"), read_field(folder, "cpu.max", "", 1, 0));
}

static uint64_t cores_in_version_1(const char *folder) {
    return cores_of(read_limit(folder, "cpu.cfs_quota_us"), read_field(folder, "cpu.cfs_period_us", "", 0, 0));
}

uint64_t barge_host_core_quota(const char *root) {
    return barge_min(tightest(root, "", cores_in_version_2), tightest(root, "cpu", cores_in_version_1));
}

int barge_host_idle_cores(const char *root) {
    enum { RUNNABLE_FIELD = 3 };
    const uint64_t runnable = barge_max(read_field(root, "proc/loadavg", "", RUNNABLE_FIELD, 1), 1);
    return (int)left_of((uint64_t)sysconf(_SC_NPROCESSORS_ONLN), runnable);
}

barge_thread_times barge_host_thread_times(const char *root) {
    const double nanosecond = 1e-9;
    barge_thread_times times = {0};
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/proc/self/task", root);
    DIR *threads = opendir(folder);
    if (!threads) return times;
    for (const struct dirent *thread = readdir(threads); thread; thread = readdir(threads)) {
        char name[NAME_MAX + sizeof "/schedstat"], line[128];
        snprintf(name, sizeof name, "%s/schedstat", thread->d_name);
        FILE *file = thread->d_name[0] != '.' ? open_in(folder, name) : NULL;
        if (!file) continue;
        if (fgets(line, sizeof line, file)) {
            char *rest = NULL;
            times.running += (double)strtoull(line, &rest, 10) * nanosecond;
            times.queued += (double)strtoull(rest, NULL, 10) * nanosecond;
            times.threads++;
        }
        fclose(file);
    }
    closedir(threads);
    return times;
}

barge_simd barge_host_simd(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return BARGE_SIMD_PLAIN;
    const bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
                        __builtin_cpu_supports("avx512vbmi2");
    return avx512 ? BARGE_SIMD_AVX512 : BARGE_SIMD_AVX2;
#else
    return BARGE_SIMD_PLAIN;
#endif
}
