#include "id_table.h"
#include "runtime/runtime.h"
#include "sort/sort.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <sched.h>

/* Nearly every probe misses the cache, so each is asked for this many ids ahead. */
enum { LOOK_AHEAD = 32 };

static inline uint64_t id_in(const id_entry *entry) { return atomic_load_explicit(&entry->id, memory_order_relaxed); }

void barge_id_table_release(id_table *table) {
    barge_free(table->entries);
    table->entries = NULL;
}

/* A new id gets the next number, unless `number` gives it one. */
static inline uint64_t number_of(id_table *table, id_entry *entries, size_t mask, size_t at, uint64_t id,
                                 uint64_t number) {
    for (;; at = (at + 1) & mask) {
        uint64_t found = id_in(&entries[at]);
        if (found == 0 && atomic_compare_exchange_strong(&entries[at].id, &found, id)) {
            if (number == 0) number = ++table->count;
            atomic_store_explicit(&entries[at].number, number, memory_order_relaxed);
            return number;
        }
        if (found != id) continue;
        while ((number = atomic_load_explicit(&entries[at].number, memory_order_relaxed)) == 0) sched_yield();
        return number;
    }
}

void barge_id_table_number(id_table *table, uint64_t *ids, size_t count) {
    id_entry *entries = table->entries;
    const size_t mask = table->capacity - 1;
    size_t homes[LOOK_AHEAD];
    for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
        uint64_t *due = i >= LOOK_AHEAD ? &ids[i - LOOK_AHEAD] : NULL;
        if (due && *due != 0)
            *due = number_of(table, entries, mask, homes[i % LOOK_AHEAD], *due, 0);
        else if (due && !table->has_zero)
            table->has_zero = true;
        if (i < count) __builtin_prefetch(&entries[homes[i % LOOK_AHEAD] = barge_mix(ids[i]) & mask]);
    }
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
        if (id_in(&old[at]) != 0)
            number_of(table, entries, capacity - 1, barge_mix(id_in(&old[at])) & (capacity - 1), id_in(&old[at]),
                      old[at].number);
    barge_free(old);
    return true;
}

uint64_t *barge_id_table_sort(const id_table *table, uint64_t *count, uint32_t **places) {
    const size_t nonzero = table->count, first = table->has_zero;
    barge_pair *pairs = barge_allocate(table->context, nonzero + 1, sizeof *pairs);
    for (size_t at = 0, filled = 0; pairs && at < table->capacity; at++) {
        pairs[filled] = (barge_pair){id_in(&table->entries[at]), table->entries[at].number};
        filled += pairs[filled].key != 0;
    }
    uint32_t *place_of = *places = barge_allocate(table->context, nonzero + 1, sizeof **places);
    uint64_t *ids = pairs && place_of && barge_sort(table->context, pairs, nonzero, nonzero)
                        ? barge_allocate(table->context, nonzero + 1, sizeof *ids)
                        : NULL;
    if (ids) {
        ids[0] = place_of[0] = 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, nonzero))
        for (size_t i = 0; i < nonzero; i++) {
            ids[first + i] = pairs[i].key;
            place_of[pairs[i].value] = (uint32_t)(first + i);
        }
        *count = first + nonzero;
    }
    barge_free(pairs);
    return ids;
}
