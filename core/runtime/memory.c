/* Small blocks come from the heap. Large ones are mapped on huge pages, and go back to the kernel when they are freed.
 */
#include "runtime.h"

#include <barge/detail/numbers.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ALIGNMENT = 64, /* a cache line */
    HUGE_PAGE = BARGE_HUGE_PAGE,
    WORK_TO_CLEAR = 200000, /* a huge page, in nanoseconds */
    WORK_TO_FREE = 20000,
    PAGES_FREED_AT_ONCE = 4,     /* since each call interrupts the other threads */
    CHECK_EVERY_BYTES = 32 << 20 /* touching so much takes far longer than asking the host what is left */
};

#ifdef __SANITIZE_ADDRESS__
static const size_t map_from_bytes = SIZE_MAX; /* the sanitizer guards only the heap */
#else
static const size_t map_from_bytes = HUGE_PAGE - HUGE_PAGE / 4;
#endif

/* Lies just before the caller's memory. */
typedef struct header {
    void *base;
    size_t mapped_bytes; /* 0 for the heap */
} header;

static void *with_header(void *base, size_t mapped_bytes, char *memory) {
    memcpy(memory - sizeof(header), &(header){.base = base, .mapped_bytes = mapped_bytes}, sizeof(header));
    return memory;
}

/* Huge pages make the first touch several times faster, and spare the TLB in scattered access. The header lies on a
 * small page before them, so that the thread which allocates has none to clear. */
static void *map_huge_pages(size_t bytes) {
    const size_t length = (barge_divide_up(bytes, HUGE_PAGE) + 1) * HUGE_PAGE;
    char *base = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) return NULL;
    const size_t before = HUGE_PAGE - (uintptr_t)base % HUGE_PAGE;
    madvise(base, before, MADV_NOHUGEPAGE);
    madvise(base + before, length - before, MADV_HUGEPAGE);
    return with_header(base, length, base + before);
}

static void *take_from_heap(size_t bytes, bool zeroed) {
    void *base = NULL;
    if (posix_memalign(&base, ALIGNMENT, barge_max(bytes, 1) + ALIGNMENT) != 0) return NULL;
    if (zeroed) memset(base, 0, bytes + ALIGNMENT);
    return with_header(base, 0, (char *)base + ALIGNMENT);
}

uint64_t barge_memory_available(void) { return barge_host_memory(""); }

/* Linux grants more than it has and kills the process later, without a word; so ask what is really left. Asking is
 * serial and slow, so a fresh answer also covers further blocks, up to a small part of this rank's share of it. */
static bool host_has_room(barge_context *context, size_t bytes) {
    const double fresh_seconds = 0.1;
    const uint64_t covered_part = 16;
    const uint64_t unchecked = atomic_fetch_add(&context->bytes_since_memory_check, bytes) + bytes;
    if (unchecked < CHECK_EVERY_BYTES) return true;
    const double now = barge_seconds();
    if (unchecked < context->bytes_covered_by_check && now < context->memory_check_time + fresh_seconds) return true;

    const uint64_t available = barge_memory_available();
    const uint64_t left = available - barge_min(bytes, available);
    context->bytes_since_memory_check = 0;
    context->bytes_covered_by_check = left / covered_part / barge_max((uint64_t)context->placement.ranks_on_host, 1);
    context->memory_check_time = now;
    return left >= CHECK_EVERY_BYTES;
}

static void *allocate(barge_context *context, size_t count, size_t size, bool zeroed, size_t given_up) {
    if (!context) return NULL;
    const barge_context_options *options = &context->options;
    size_t bytes = 0;
    bool is_allowed = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    if (is_allowed && options->may_allocate) is_allowed = options->may_allocate(bytes, options->user);
    void *memory = NULL;
    if (is_allowed && host_has_room(context, bytes - barge_min(bytes, given_up)))
        memory = bytes >= map_from_bytes ? map_huge_pages(bytes) : take_from_heap(bytes, zeroed);
    if (!memory)
        barge_fail(context, BARGE_ERROR_MEMORY,
                   "out of memory on rank %d, which needed %.1f MiB more; give it more memory, or use more hosts",
                   context->rank, (double)count * (double)size / (1 << 20));
    return memory;
}

void *barge_allocate(barge_context *context, size_t count, size_t size) {
    return allocate(context, count, size, false, 0);
}

void *barge_allocate_zeroed(barge_context *context, size_t count, size_t size) {
    return allocate(context, count, size, true, 0);
}

void *barge_allocate_instead(barge_context *context, size_t count, size_t size, size_t bytes_given_up) {
    return allocate(context, count, size, false, bytes_given_up);
}

static header header_of(const void *memory) {
    header origin;
    memcpy(&origin, (const char *)memory - sizeof origin, sizeof origin);
    return origin;
}

void barge_free(void *memory) {
    if (!memory) return;
    const header origin = header_of(memory);
    if (origin.mapped_bytes > 0)
        munmap(origin.base, origin.mapped_bytes);
    else
        free(origin.base);
}

/* Those that a block lies on. The mapping has one more, for alignment and the header. */
static size_t huge_pages_of(const void *memory) {
    const size_t mapped = memory ? header_of(memory).mapped_bytes / HUGE_PAGE : 0;
    return mapped > 0 ? mapped - 1 : 0;
}

void barge_touch(const barge_context *context, void *memory) {
    const size_t pages = huge_pages_of(memory);
    if (pages == 0) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, pages *WORK_TO_CLEAR))
    for (size_t page = 0; page < pages; page++) ((char *)memory)[page * HUGE_PAGE] = 0;
}

void barge_free_on_team(const barge_context *context, void *memory) {
    const size_t pages = huge_pages_of(memory);
    if (pages > PAGES_FREED_AT_ONCE) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, pages *WORK_TO_FREE))
        for (size_t page = 0; page < pages; page += PAGES_FREED_AT_ONCE)
            madvise((char *)memory + page * HUGE_PAGE, barge_min(pages - page, PAGES_FREED_AT_ONCE) * HUGE_PAGE,
                    MADV_DONTNEED);
    }
    barge_free(memory);
}
