/* Numbers the distinct names that a rank's threads meet. Finding a known name takes no lock. Names are compared in
 * full, so equal hashes never merge two. */
#ifndef BARGE_NAME_TABLE_H
#define BARGE_NAME_TABLE_H

#include <barge/texts.h>

typedef struct name_table name_table;

enum { NAME_BATCH = 64 };

/* Null on failure. */
name_table *barge_name_table_create(barge_context *context);
void barge_name_table_destroy(name_table *table);

/* Gives each name its number, adding those that are new. The numbers depend on timing. */
bool barge_name_table_intern(name_table *table, int worker, const barge_text *names, size_t count, uint64_t *numbers);

/* UINT64_MAX if it is not there. */
uint64_t barge_name_table_find(const name_table *table, barge_text name);

size_t barge_name_table_count(const name_table *table);

/* The names by number, pointing into the table; the caller frees the array. Null on failure. */
barge_text *barge_name_table_list(const name_table *table);

#endif
