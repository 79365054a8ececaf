/* How far apart two words are, for guessing which one a user meant. */
#ifndef BARGE_UTIL_EDIT_DISTANCE_H
#define BARGE_UTIL_EDIT_DISTANCE_H

#include <barge/texts.h>

/* The fewest insertions, deletions, replacements and swaps of neighbouring bytes that turn one text into the other,
 * ignoring the case of ASCII letters. It is SIZE_MAX if that is more than `most`, or if they differ over a long
 * stretch. */
BARGE_INTERNAL size_t barge_edit_distance(barge_text a, barge_text b, size_t most);

#endif
