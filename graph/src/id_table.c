#include "id_table.h"

#include <barge/memory.h>
#include <barge/numbers.h>
#include <barge/sort.h>

/* Nearly every probe misses the cache, so each is asked for this many ids ahead. */
enum { LOOK_AHEAD = 32 };

static inline size_t home_of(const id_table *table, uint64_t id) { return barge_mix(id) & (table->capacity - 1); }
static inline uint64_t id_in(const id_entry *entry) { return atomic_load_explicit(&entry->id, memory_order_relaxed); }

void barge_id_table_release(id_table *table) {
    barge_free(table->entries);
    table->entries = NULL;
}

/* True if the id is new. */
static inline bool insert_one(id_table *table, uint64_t id) {
    for (size_t at = home_of(table, id);; at = (at + 1) & (table->capacity - 1)) {
        uint64_t found = id_in(&table->entries[at]);
        if (found == 0 && atomic_compare_exchange_strong(&table->entries[at].id, &found, id)) return true;
        if (found == id) return false;
    }
}

void barge_id_table_insert(id_table *table, const uint64_t *ids, size_t count) {
    size_t added = 0;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(&table->entries[home_of(table, ids[i + LOOK_AHEAD])]);
        if (ids[i] != 0)
            added += insert_one(table, ids[i]);
        else if (!table->has_zero)
            table->has_zero = true;
    }
    table->count += added;
}

bool barge_id_table_reserve(id_table *table, size_t more) {
    const size_t needed = table->count + more;
    if (needed < table->capacity / 4 * 3) return true;
    id_entry *old = table->entries;
    const size_t old_capacity = table->capacity, capacity = (size_t)1 << barge_bit_width(needed + needed / 2 + 16);
    id_entry *entries = barge_allocate_zeroed(table->context, capacity, sizeof *entries);
    if (!entries) return false;
    table->entries = entries;
    table->capacity = capacity;
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, table->count))
    for (size_t at = 0; at < old_capacity; at++)
        if (id_in(&old[at]) != 0) insert_one(table, id_in(&old[at]));
    barge_free(old);
    return true;
}

uint64_t *barge_id_table_sort(id_table *table, uint64_t *count) {
    const size_t nonzero = table->count, first = table->has_zero;
    barge_pair *pairs = barge_allocate(table->context, nonzero + 1, sizeof *pairs);
    for (size_t at = 0, filled = 0; pairs && at < table->capacity; at++) {
        pairs[filled] = (barge_pair){id_in(&table->entries[at]), at};
        filled += pairs[filled].key != 0;
    }
    uint64_t *ids = pairs && barge_sort(table->context, pairs, nonzero, nonzero)
                        ? barge_allocate(table->context, first + nonzero, sizeof *ids)
                        : NULL;
    if (ids) {
        if (table->has_zero) ids[0] = 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, table->count))
        for (size_t i = 0; i < nonzero; i++) {
            ids[first + i] = pairs[i].key;
            table->entries[pairs[i].value].place = first + i;
        }
        *count = first + nonzero;
    }
    barge_free(pairs);
    return ids;
}

void barge_id_table_translate(const id_table *table, uint64_t *ids, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(&table->entries[home_of(table, ids[i + LOOK_AHEAD])]);
        if (ids[i] == 0) continue; /* 0 is first */
        size_t at = home_of(table, ids[i]);
        while (id_in(&table->entries[at]) != ids[i]) at = (at + 1) & (table->capacity - 1);
        ids[i] = table->entries[at].place;
    }
}
