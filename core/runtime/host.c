#include "host.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The rest of the first line that starts with `label`, or null. */
static char *read_labelled_line(const char *folder, const char *name, const char *label, char *line, int capacity) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return NULL;
    char *rest = NULL;
    while (!rest && fgets(line, capacity, file))
        if (strncmp(line, label, strlen(label)) == 0) rest = line + strlen(label);
    fclose(file);
    if (rest) rest[strcspn(rest, "\n")] = '\0';
    return rest;
}

static uint64_t read_number(const char *folder, const char *name, const char *label, uint64_t otherwise) {
    char line[128], *end = NULL;
    const char *text = read_labelled_line(folder, name, label, line, sizeof line);
    const uint64_t number = text ? strtoull(text, &end, 10) : 0;
    return text && end != text ? number : otherwise;
}

/* The least that `allowance` gives for the process's control group and those above it. */
static uint64_t tightest_cgroup_allowance(uint64_t (*allowance)(const char *folder)) {
    static const char root[] = "/sys/fs/cgroup";
    char line[PATH_MAX / 2], folder[PATH_MAX];
    const char *group = read_labelled_line("/proc/self", "cgroup", "0::", line, sizeof line);
    snprintf(folder, sizeof folder, "%s%s", root, group ? group : "");
    uint64_t least = allowance(folder);
    for (char *slash; (slash = strrchr(folder + strlen(root), '/'));) {
        *slash = '\0';
        least = barge_min(least, allowance(folder));
    }
    return least;
}

static uint64_t cgroup_memory(const char *folder) {
    const uint64_t limit = read_number(folder, "memory.max", "", UINT64_MAX);
    if (limit == UINT64_MAX) return limit;
    /* Cached file pages are not counted: the kernel drops them first. */
    const uint64_t used =
        read_number(folder, "memory.stat", "anon ", 0) + read_number(folder, "memory.stat", "shmem ", 0);
    return limit - barge_min(limit, used);
}

static uint64_t cgroup_cores(const char *folder) {
    char line[64], *rest = NULL;
    const char *text = read_labelled_line(folder, "cpu.max", "", line, sizeof line);
    const uint64_t quota = text ? strtoull(text, &rest, 10) : 0, period = quota ? strtoull(rest, NULL, 10) : 0;
    return period ? barge_divide_up(quota, period) : UINT64_MAX;
}

uint64_t barge_memory_available(void) {
    const uint64_t kibibyte = 1024, unknown = UINT64_MAX / 4 / kibibyte;
    const uint64_t memory = read_number("/proc", "meminfo", "MemAvailable:", unknown) * kibibyte;
    const uint64_t swap = read_number("/proc", "meminfo", "SwapFree:", 0) * kibibyte;
    return barge_min(memory, tightest_cgroup_allowance(cgroup_memory)) + swap;
}

typedef struct binding {
    char host[BARGE_HOST_BYTES];
    cpu_set_t cores;
} binding;

/* Asked for all cores, the kernel grants those of the job's control group. */
static int count_permitted_cores(const cpu_set_t *own) {
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    const bool known = sched_setaffinity(0, sizeof all, &all) == 0 && sched_getaffinity(0, sizeof all, &all) == 0;
    sched_setaffinity(0, sizeof *own, own);
    return CPU_COUNT(known ? &all : own);
}

barge_status barge_host_survey(barge_context *context, barge_placement *found, int *threads) {
    binding own = {0};
    gethostname(own.host, sizeof own.host - 1);
    sched_getaffinity(0, sizeof own.cores, &own.cores);
    void *received = NULL;
    const barge_status status = barge_allgather(context, &own, sizeof own, &received, NULL);
    if (status != BARGE_OK) return status;
    const binding *bindings = received;
    uint64_t on_host = 1, on_same_cores = 1, before = 0;
    cpu_set_t used = own.cores, shared;
    for (int rank = 0; rank < barge_ranks(context); rank++) {
        if (rank == barge_rank(context) || strcmp(bindings[rank].host, own.host) != 0) continue;
        CPU_AND(&shared, &bindings[rank].cores, &own.cores);
        CPU_OR(&used, &used, &bindings[rank].cores);
        on_host++;
        before += rank < barge_rank(context);
        on_same_cores += CPU_COUNT(&shared) > 0;
    }
    barge_free(received);
    const uint64_t cores = (uint64_t)omp_get_num_procs(), quota = tightest_cgroup_allowance(cgroup_cores);
    const uint64_t permitted = barge_min((uint64_t)count_permitted_cores(&own.cores), quota);
    const uint64_t busy = barge_max((uint64_t)CPU_COUNT(&used), cores); /* OMP_PROC_BIND narrows this thread alone */
    *found =
        (barge_placement){"", (int)on_host, (int)before, (int)cores, (int)(permitted - barge_min(permitted, busy))};
    memcpy(found->host, own.host, sizeof own.host);
    *threads = (int)barge_max(barge_min(cores / on_same_cores, quota / on_host), 1);
    return BARGE_OK;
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
