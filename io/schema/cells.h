/* What the text of one cell says, as an id or as a number. */
#ifndef BARGE_CELLS_H
#define BARGE_CELLS_H

#include "util/util.h"

#include <barge/texts.h>

#include <strings.h>

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }
static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

static inline barge_text text_of(const char *string) { return (barge_text){string, strlen(string)}; }
static inline bool has_byte(barge_text text, char byte) { return memchr(text.bytes, byte, text.size) != NULL; }

/* These three ignore letter case. `words` are separated by single spaces. */
static inline bool starts_with(barge_text text, const char *start) {
    return text.size >= strlen(start) && strncasecmp(text.bytes, start, strlen(start)) == 0;
}
static inline bool is_word(barge_text text, const char *word) {
    return text.size == strlen(word) && starts_with(text, word);
}
bool barge_is_among(barge_text text, const char *words);

typedef enum id_kind {
    ID_INTEGER, /* 12 */
    ID_SPELLED, /* a whole number below 2^53 with a point or an exponent: 12.0, 1e+05 */
    ID_ROUNDED, /* a whole number that has lost digits: 1.23457E+11 */
    ID_NAME
} id_kind;

/* Sets `*id` for the first two kinds. */
id_kind barge_classify_id(barge_text text, uint64_t *id);

typedef enum gap_kind {
    NO_GAP,
    GAP_WORD, /* NA or NULL, which may also be names */
    GAP_MARK  /* \N or #N/A, which are not */
} gap_kind;

/* A quick test that most ids fail. */
static inline bool may_be_gap(barge_text text) {
    if (text.size < 2) return false;
    const char first = text.bytes[0];
    return first == '\\' || first == '#' ||
           (text.size <= strlen("NULL") && (first == '<' || (first | ' ') == 'n') && !is_digit(text.bytes[1]));
}

/* Whether a cell stands for a missing value. */
gap_kind barge_classify_gap(barge_text text);

static inline bool is_integer(barge_text text) { return barge_text_to_integer(text, &(uint64_t){0}); }
static inline bool is_whole_number(barge_text text) { return barge_classify_id(text, &(uint64_t){0}) <= ID_SPELLED; }

/* False for words such as "nan" and "infinity", which may be names. */
bool barge_is_number(barge_text text);

/* What the first rows show of a weight column's decimal mark. */
typedef enum decimal_mark { MARK_UNSETTLED, MARK_POINT, MARK_COMMA } decimal_mark;

/* What a number shows of its column. 1,500 and 1.500 could each be read two ways. */
typedef enum mark_sign { SIGN_NONE, SIGN_POINT, SIGN_COMMA, SIGN_TWO_WAY_POINT, SIGN_TWO_WAY_COMMA, SIGNS } mark_sign;

/* Reads a number with either decimal mark, and thousands separators. Negative and infinite ones are numbers too. */
bool barge_number_parse(barge_text text, decimal_mark mark, double *number, mark_sign *sign);

/* The value of the key 'weight' in a NetworkX dict; null bytes if it has none. */
barge_text barge_dict_weight(barge_text dict);

/* A text fit for a message: shortened, and with control bytes spelt out. */
typedef struct shown_text {
    char text[256];
} shown_text;

shown_text barge_show(barge_text text);

#endif
