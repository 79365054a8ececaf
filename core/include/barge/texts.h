/* Lists of byte strings, such as vertex names. */
#ifndef BARGE_TEXTS_H
#define BARGE_TEXTS_H

#include <barge/context.h>

#include <string.h>

/* Any bytes, not terminated, and owned by someone else. */
typedef struct barge_text {
    const char *bytes;
    size_t size;
} barge_text;

/* Texts and the memory that holds them. Release it with barge_text_list_release. */
typedef struct barge_text_list {
    barge_text *items;
    size_t count;
    char *storage;
} barge_text_list;

static inline bool barge_text_equal(barge_text a, barge_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/* In byte order, like memcmp. */
static inline int barge_text_compare(barge_text a, barge_text b) {
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = common > 0 ? memcmp(a.bytes, b.bytes, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Local, linear. The same on all ranks; not for security. */
BARGE_API uint64_t barge_text_hash(barge_text text);

/* Local. Whether `text` is a decimal below 2^64 without sign or leading zeros, and so an integer id. */
BARGE_API bool barge_text_to_integer(barge_text text, uint64_t *number);

/* Local. Writes `number` in decimal and returns its end. `text` must have room for BARGE_INTEGER_DIGITS. */
BARGE_API char *barge_format_integer(char *text, uint64_t number);

enum { BARGE_INTEGER_DIGITS = 20 };

/* Local. Adds to the string `text` as printf would, as far as it fits. */
BARGE_API void barge_append(char *text, size_t capacity, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define BARGE_APPEND(array, ...) barge_append(array, sizeof(array), __VA_ARGS__)

/* Collective. barge_alltoallv for texts: `counts[r]` of `items` go to each rank r, in rank order. The caller owns
 * `received`. Errors: ARGUMENT, MEMORY. Cost: two alltoallv. */
BARGE_API barge_status barge_texts_alltoallv(barge_context *context, const barge_text *items, const uint64_t *counts,
                                             barge_text_list *received, uint64_t *received_counts);

/* Local. Leaves the list empty. */
BARGE_API void barge_text_list_release(barge_text_list *list);

#endif
