/* A score as it will be printed, in an integer that sorts like it. Rows are ordered by printed score, so the rounding
 * has to come before the sort; printing is then only a matter of placing the point. */
#ifndef BARGE_SCORE_KEY_H
#define BARGE_SCORE_KEY_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_DIGITS = 17 };

/* A key is KEY_OF_ZERO plus or minus the key of the score's magnitude. */
#define KEY_OF_ZERO ((uint64_t)1 << 63)
#define KEY_OF_INFINITY UINT64_MAX
#define KEY_OF_MINUS_INFINITY ((uint64_t)1)
#define KEY_OF_NAN ((uint64_t)0)

enum { KEY_BATCH = 64 }; /* few enough for the stack and the first cache */

/* For up to KEY_BATCH scores. */
void barge_score_keys(const double *scores, size_t count, int digits, uint64_t *keys);

/* The score, as it was rounded. */
double barge_score_of_key(uint64_t key, int digits);

/* For the key of a finite score. Writes what %.*g would, in room for DOUBLE_TEXT_BYTES, and returns the end. */
char *barge_score_key_format(char *text, uint64_t key, int digits);

enum { TEXT_PARTS = 3 };

/* Each text is a few parts of up to eight bytes. */
typedef struct short_texts {
    uint64_t parts[TEXT_PARTS][KEY_BATCH], sizes[TEXT_PARTS][KEY_BATCH];
} short_texts;

/* The same, and several times faster, for up to KEY_BATCH keys. The first part is empty for a key that is not of the
 * usual kind, which barge_score_key_format must then take. */
void barge_score_keys_format(const uint64_t *keys, size_t count, int digits, short_texts *texts);

#endif
