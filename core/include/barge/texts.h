/** \file
 * Lists of byte strings, such as vertex names. */
#ifndef BARGE_TEXTS_H
#define BARGE_TEXTS_H

#include <barge/context.h>

#include <string.h>

/** Any bytes, not terminated, and owned by someone else. */
typedef struct barge_text {
    const char *bytes;
    size_t size;
} barge_text;

/** Texts and the memory that holds them. Release it with barge_text_list_release. */
typedef struct barge_text_list {
    barge_text *items;
    size_t count;
    char *storage;
} barge_text_list;

/** Whether both have the same bytes. */
static inline bool barge_text_equal(barge_text a, barge_text b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.bytes, b.bytes, a.size) == 0);
}

/** In byte order, like memcmp. */
static inline int barge_text_compare(barge_text a, barge_text b) {
    const size_t common = a.size < b.size ? a.size : b.size;
    const int order = common > 0 ? memcmp(a.bytes, b.bytes, common) : 0;
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/** Local. Leaves the list empty. */
BARGE_API void barge_text_list_release(barge_text_list *list);

#endif
