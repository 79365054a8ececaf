/* The types of columns: how Arrow and plain arrays lay their values out, and what each type is fit for. */
#ifndef BARGE_COLUMN_TYPES_H
#define BARGE_COLUMN_TYPES_H

#include <barge/frame.h>

typedef enum value_kind {
    VALUE_OTHER, /* lists, structs and the like, which are never decoded */
    VALUE_NULL,
    VALUE_BOOLEAN,
    VALUE_TIME,
    /* Numbers */
    VALUE_UNSIGNED,
    VALUE_SIGNED,
    VALUE_REAL,
    VALUE_DECIMAL,
    /* Text */
    VALUE_OFFSETS, /* each value is where a string starts in one buffer */
    VALUE_VIEWS,   /* each is a short string, or the place of a long one */
    VALUE_FIXED,   /* each is a string of `bytes` */
    VALUE_UUID,
    VALUE_TEXTS /* each is a barge_text */
} value_kind;

typedef struct value_type {
    value_kind kind;
    uint32_t bytes;        /* of one value */
    int scale;             /* a decimal counts in units of 10^-scale, and a time in such parts of a second */
    bool is_date;          /* a time that has no hours; with 4 bytes it counts days */
    const char *described; /* in the plural, for messages */
} value_type;

typedef struct column_type {
    value_type values;
    value_type indices; /* into a dictionary of the values; VALUE_OTHER if there is none */
} column_type;

column_type barge_type_of_arrow(const struct ArrowSchema *schema);

/* `type` must be a known one. */
value_type barge_type_of_array(barge_array_type type);
const char *barge_arrow_format(barge_array_type type);

static inline bool is_array_type(barge_array_type type) { return (unsigned)type <= BARGE_ARRAY_TEXT; }
static inline bool holds_text(value_type type) { return type.kind >= VALUE_OFFSETS; }
static inline bool holds_numbers(value_type type) { return type.kind >= VALUE_UNSIGNED && !holds_text(type); }
static inline bool has_dictionary(column_type type) { return type.indices.kind != VALUE_OTHER; }

/* A set of barge_array_type, as bits: the one in which ids of this type come back, or none. */
unsigned barge_id_types(value_type type);

/* The narrowest type that holds the ids of all `types`. Only the values can settle that for 64 bits with and without a
 * sign. */
barge_array_type barge_common_id_type(unsigned types, bool has_negative_ids);

#endif
