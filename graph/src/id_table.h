/* A set of sparse ids that many threads fill at once, and that then maps each id to its place in sorted order. */
#ifndef BARGE_ID_TABLE_H
#define BARGE_ID_TABLE_H

#include <barge/context.h>

#include <stdatomic.h>

typedef struct id_entry {
    _Atomic uint64_t id; /* 0 marks an empty entry */
    uint64_t place;
} id_entry;

/* Starts as {context}. */
typedef struct id_table {
    barge_context *context;
    id_entry *entries;
    size_t capacity; /* a power of two */
    atomic_size_t count;
    atomic_bool has_zero;
} id_table;

void barge_id_table_release(id_table *table);

/* Makes room for `more` new ids. Not to be called during insertions. */
bool barge_id_table_reserve(id_table *table, size_t more);

void barge_id_table_insert(id_table *table, const uint64_t *ids, size_t count);

/* Returns the ids in order, for the caller to free, or null. */
uint64_t *barge_id_table_sort(id_table *table, uint64_t *count);

/* Replaces each id by its place in the last sort. */
void barge_id_table_translate(const id_table *table, uint64_t *ids, size_t count);

#endif
