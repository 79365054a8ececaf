#include "id_table.h"

#include "runtime/runtime.h"
#include "sort/sort.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <sched.h>

enum {
    LOOK_AHEAD = 32, /* nearly every probe misses the cache, so each is asked for this many ids ahead */
    SPARE_ENTRIES = 16,
    RUN_IDS = 512 /* whose new numbers are drawn from the shared count at once */
};

static inline uint64_t id_in(const id_entry *entry) { return atomic_load_explicit(&entry->id, memory_order_relaxed); }

static size_t capacity_of(const id_table *table) { return table->entries ? barge_hash_capacity(table->shape) : 0; }

void barge_id_table_release(id_table *table) {
    barge_free(table->entries);
    table->entries = NULL;
}

/* Whether the entry holds `id`, perhaps because it was empty and this thread has taken it. */
static inline bool holds_or_takes(id_entry *entry, uint64_t id, bool *is_new) {
    uint64_t found = id_in(entry);
    *is_new = found == 0 && atomic_compare_exchange_strong(&entry->id, &found, id);
    return *is_new || found == id;
}

static inline id_entry *entry_for(id_entry *entries, barge_hash_shape shape, uint64_t hash, uint64_t id, bool *is_new) {
    size_t at;
    BARGE_PROBE(at, shape, hash, !holds_or_takes(&entries[at], id, is_new));
    return &entries[at];
}

static inline uint64_t number_in(const id_entry *entry) {
    return atomic_load_explicit(&entry->number, memory_order_relaxed);
}

/* An id whose entry had no number yet. */
typedef struct pending_id {
    uint64_t *id;
    id_entry *entry;
    bool is_new; /* this thread has taken the entry */
} pending_id;

/* A thread gives its own entries their numbers before it waits for those of others, so they cannot wait in a circle. */
static void number_pending(id_table *table, const pending_id *pending, size_t count) {
    size_t new_ids = 0;
    for (size_t i = 0; i < count; i++) new_ids += pending[i].is_new;
    size_t number = new_ids > 0 ? atomic_fetch_add(&table->count, new_ids) : 0;
    for (size_t i = 0; i < count; i++)
        if (pending[i].is_new) atomic_store_explicit(&pending[i].entry->number, ++number, memory_order_relaxed);
    for (size_t i = 0; i < count; i++) {
        while (number_in(pending[i].entry) == 0) sched_yield();
        *pending[i].id = number_in(pending[i].entry);
    }
}

void barge_id_table_number(id_table *table, uint64_t *ids, size_t count) {
    id_entry *entries = table->entries;
    const barge_hash_shape shape = table->shape;
    uint64_t hashes[LOOK_AHEAD];
    pending_id pending[RUN_IDS];
    size_t pending_count = 0;
    for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
        uint64_t *hash = &hashes[i % LOOK_AHEAD];
        if (i >= LOOK_AHEAD) {
            uint64_t *due = &ids[i - LOOK_AHEAD];
            if (*due != 0) {
                bool is_new;
                id_entry *entry = entry_for(entries, shape, *hash, *due, &is_new);
                *due = number_in(entry);
                if (*due == 0) pending[pending_count++] = (pending_id){.id = due, .entry = entry, .is_new = is_new};
            } else if (!table->has_zero) {
                table->has_zero = true;
            }
        }
        if (i < count) {
            *hash = barge_mix(ids[i]);
            __builtin_prefetch(&entries[barge_hash_home(shape, *hash)]);
        }
        if (pending_count == RUN_IDS) {
            number_pending(table, pending, pending_count);
            pending_count = 0;
        }
    }
    number_pending(table, pending, pending_count);
}

/* The table grows when it could get three quarters full, to a size that leaves it at most two thirds full. */
bool barge_id_table_reserve(id_table *table, size_t more) {
    const size_t needed = table->count + more;
    const size_t old_capacity = capacity_of(table);
    if (needed < old_capacity / 4 * 3) return true;
    const barge_hash_shape shape = barge_hash_shape_for((needed + needed / 2 + SPARE_ENTRIES) / 2);
    id_entry *entries = barge_allocate_zeroed(table->context, barge_hash_capacity(shape), sizeof *entries);
    if (!entries) return false;
    const id_entry *old = table->entries;
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, table->count))
    for (size_t at = 0; at < old_capacity; at++) {
        const uint64_t id = id_in(&old[at]);
        if (id == 0) continue;
        bool is_new;
        id_entry *entry = entry_for(entries, shape, barge_mix(id), id, &is_new);
        atomic_store_explicit(&entry->number, old[at].number, memory_order_relaxed);
    }
    barge_free(table->entries);
    table->entries = entries;
    table->shape = shape;
    return true;
}

uint64_t *barge_id_table_sort(const id_table *table, uint64_t *count, uint32_t **places) {
    barge_context *context = table->context;
    const size_t nonzero = table->count;
    BARGE_SCOPED barge_pair *numbers_by_id = barge_allocate(context, nonzero + 1, sizeof *numbers_by_id);
    uint32_t *place_of = barge_allocate(context, nonzero + 1, sizeof *place_of);
    *places = place_of;
    if (!numbers_by_id || !place_of) return NULL;

    const size_t capacity = capacity_of(table);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, capacity))
    for (size_t at = 0; at < capacity; at++) {
        const uint64_t number = number_in(&table->entries[at]);
        if (number != 0) numbers_by_id[number - 1] = (barge_pair){.key = id_in(&table->entries[at]), .value = number};
    }
    if (!barge_sort(context, numbers_by_id, nonzero, nonzero)) return NULL;

    uint64_t *ids = barge_allocate(context, nonzero + 1, sizeof *ids);
    if (!ids) return NULL;
    ids[0] = 0;
    place_of[0] = 0;
    const size_t first = table->has_zero;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, nonzero))
    for (size_t i = 0; i < nonzero; i++) {
        ids[first + i] = numbers_by_id[i].key;
        place_of[numbers_by_id[i].value] = (uint32_t)(first + i);
    }
    *count = first + nonzero;
    return ids;
}
