/* Numbers the distinct sparse ids that a rank's threads meet, in a hash table that they share without locks. The
 * numbers depend on timing. */
#ifndef BARGE_ID_TABLE_H
#define BARGE_ID_TABLE_H

#include "util/util.h"

#include <barge/context.h>

#include <stdatomic.h>

typedef struct id_entry {
    _Atomic uint64_t id;     /* 0 marks an empty entry; that id has the number 0 */
    _Atomic uint64_t number; /* 0 for a moment after the id has been set */
} id_entry;

/* Starts with `context` alone. */
typedef struct id_table {
    barge_context *context;
    id_entry *entries;
    barge_hash_shape shape;
    atomic_bool has_zero;
    _Alignas(64) atomic_size_t count; /* of the other ids */
} id_table;

static inline size_t barge_id_table_count(const id_table *table) { return table->count + table->has_zero; }

void barge_id_table_release(id_table *table);

/* Makes room for `more` new ids. Not to be called while others are being numbered. */
bool barge_id_table_reserve(id_table *table, size_t more);

/* Replaces each id by its number, adding those that are new. */
void barge_id_table_number(id_table *table, uint64_t *ids, size_t count);

/* Returns the ids in order, or null, and in `*places` each number's place among them. The caller frees both. */
uint64_t *barge_id_table_sort(const id_table *table, uint64_t *count, uint32_t **places);

#endif
