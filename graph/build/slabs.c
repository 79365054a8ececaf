#include "slabs.h"

#include "runtime/runtime.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>

enum {
    CHUNK_BYTES = 16 << 10, /* so that a group's lock is taken rarely */
    /* Slabs grow, so that a small graph takes little and a large one gets huge pages. */
    FIRST_SLAB_BYTES = 64 << 10,
    SLAB_GROWTH = 8,
    /* The kernel allows a process 65,530 mappings, so beyond so many slabs, they grow in proportion. */
    MANY_SLABS = 1024,
    /* Each group has a slab that is partly empty, so a group is opened for every so many bytes. */
    BYTES_PER_GROUP = 16 << 20,
    THREADS_PER_GROUP = 8, /* or for so many threads, which would otherwise queue for its lock */
    MOST_FREE_SLABS = 2 * SLAB_GROUPS
};

/* The pages follow it. */
struct slab {
    _Alignas(64) atomic_size_t holders; /* pages, chunks, and the group that is filling it */
    size_t bytes, used;
    slab *next; /* in the pool */
};

static bool is_on_huge_pages(const slab *given) { return given->bytes >= BARGE_HUGE_PAGE; }

static slab *take_from_pool(slab_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    slab *taken = pool->first;
    if (taken) {
        pool->first = taken->next;
        pool->count--;
    }
    pthread_mutex_unlock(&pool->lock);
    return taken;
}

static void give_to_pool(slab_pool *pool, slab *given) {
    pthread_mutex_lock(&pool->lock);
    const bool is_kept = is_on_huge_pages(given) && pool->count < MOST_FREE_SLABS;
    if (is_kept) {
        given->next = pool->first;
        pool->first = given;
        pool->count++;
    }
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept) barge_free(given);
}

void barge_pool_empty(slab_pool *pool) {
    for (slab *spare = take_from_pool(pool); spare; spare = take_from_pool(pool)) barge_free(spare);
}

void barge_slab_let_go(slab_pool *pool, slab *held) {
    if (held && atomic_fetch_sub(&held->holders, 1) == 1) give_to_pool(pool, held);
}

void barge_supply_init(slab_supply *supply, barge_context *context, slab_pool *pool) {
    *supply = (slab_supply){.context = context, .pool = pool};
    for (size_t group = 0; group < SLAB_GROUPS; group++)
        supply->groups[group] = (slab_group){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static slab *allocate_slab(const slab_supply *supply) {
    const uint64_t so_far = supply->bytes;
    const size_t huge_pages = so_far / MANY_SLABS / BARGE_HUGE_PAGE + 1;
    const size_t bytes = barge_clamp(SLAB_GROWTH * so_far, FIRST_SLAB_BYTES, huge_pages * BARGE_HUGE_PAGE);
    slab *made = barge_allocate(supply->context, bytes, 1);
    if (made) made->bytes = bytes;
    return made;
}

/* The kernel takes as long to clear a slab as all threads together take to fill it. So that they do not wait for that
 * under a group's lock, a thread that has taken a slab makes another ready, outside it. */
static void make_spare_slab(const slab_supply *supply) {
    const size_t threads = (size_t)barge_threads(supply->context);
    const size_t wanted = barge_min(barge_min(threads - 1, SLAB_GROUPS), supply->bytes / BARGE_HUGE_PAGE / 2);
    pthread_mutex_lock(&supply->pool->lock);
    const bool has_enough = supply->pool->count >= wanted;
    pthread_mutex_unlock(&supply->pool->lock);
    if (has_enough) return;
    slab *spare = allocate_slab(supply);
    if (spare) give_to_pool(supply->pool, spare);
}

/* For the thread that has the group's lock. */
static void replace_slab(slab_supply *supply, slab_group *group) {
    slab *fresh = take_from_pool(supply->pool);
    if (!fresh) fresh = allocate_slab(supply);
    barge_slab_let_go(supply->pool, group->filling);
    group->filling = fresh;
    if (!fresh) return;
    fresh->holders = 1;
    fresh->used = sizeof *fresh;
    supply->bytes += fresh->bytes;
}

/* The chunk's hold passes to its pages. */
static void close_chunk(slab_pool *pool, slab_chunk *chunk) {
    if (!chunk->slab) return;
    chunk->slab->holders += chunk->pages;
    barge_slab_let_go(pool, chunk->slab);
    *chunk = (slab_chunk){0};
}

static void open_chunk(slab_supply *supply, slab_group *group, slab_chunk *chunk) {
    pthread_mutex_lock(&group->lock);
    const bool is_full = !group->filling || group->filling->used + MOST_PAGE_BYTES > group->filling->bytes;
    if (is_full) replace_slab(supply, group);
    slab *from = group->filling;
    if (from) {
        const size_t bytes = barge_min(CHUNK_BYTES, from->bytes - from->used);
        char *first = (char *)from + from->used;
        *chunk = (slab_chunk){.slab = from, .next = first, .end = first + bytes};
        from->used += bytes;
        from->holders++;
    }
    pthread_mutex_unlock(&group->lock);
    if (is_full && from) make_spare_slab(supply);
}

/* While there are few edges, neighbouring groups act as one. Returns the first of those that `group` is with. */
static size_t leader_of(const slab_supply *supply, size_t group) {
    const uint64_t for_threads = (uint64_t)barge_threads(supply->context) / THREADS_PER_GROUP;
    const uint64_t wanted = barge_clamp(barge_max(supply->bytes / BYTES_PER_GROUP, for_threads), 1, SLAB_GROUPS);
    const size_t together = SLAB_GROUPS >> (barge_bit_width(wanted) - 1);
    return group & ~(together - 1);
}

char *barge_supply_page(slab_supply *supply, slab_chunk *chunks, size_t group, size_t bytes, slab **holder) {
    BARGE_ASSERT(group < SLAB_GROUPS && bytes <= MOST_PAGE_BYTES);
    const size_t leader = leader_of(supply, group);
    slab_chunk *chunk = &chunks[leader];
    if ((size_t)(chunk->end - chunk->next) < bytes) {
        close_chunk(supply->pool, chunk);
        open_chunk(supply, &supply->groups[leader], chunk);
        if (!chunk->slab) return NULL;
    }
    char *page = chunk->next;
    chunk->next += bytes;
    chunk->pages++;
    *holder = chunk->slab;
    return page;
}

void barge_supply_close_chunks(slab_supply *supply, slab_chunk *chunks) {
    for (size_t group = 0; group < SLAB_GROUPS; group++) close_chunk(supply->pool, &chunks[group]);
}

void barge_supply_close(slab_supply *supply) {
    for (size_t group = 0; group < SLAB_GROUPS; group++) {
        barge_slab_let_go(supply->pool, supply->groups[group].filling);
        supply->groups[group].filling = NULL;
    }
    supply->bytes = 0;
}
