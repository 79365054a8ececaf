/* Numbers the distinct names that a rank's threads meet. Finding a known name takes no lock. Names are compared in
 * full, so equal hashes never merge two. */
#ifndef BARGE_NAME_TABLE_H
#define BARGE_NAME_TABLE_H

#include <barge/texts.h>

typedef struct name_table name_table;

enum { NAME_BATCH = 128 }; /* names that are looked up together */

/* Null on failure. */
name_table *barge_name_table_create(barge_context *context);
void barge_name_table_destroy(name_table *table);

/* Gives each name its number, adding those that are new. The numbers depend on timing, and a few are left out. */
bool barge_name_table_intern(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers);

/* UINT64_MAX if it is not there. */
uint64_t barge_name_table_find(const name_table *table, barge_text name);

size_t barge_name_table_count(const name_table *table);

/* All names' numbers are below this. */
size_t barge_name_table_numbers(const name_table *table);

/* Lists all names, pointing into the table, and their numbers, in no particular order. */
void barge_name_table_list(const name_table *table, barge_text *names, uint32_t *numbers);

#endif
