/* The C face of std::to_chars and from_chars, which are several times faster than printf and strtod and have no locale.
 */
#ifndef BARGE_NUMBER_TEXT_H
#define BARGE_NUMBER_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { DOUBLE_TEXT_BYTES = 24 };

/* As %.*g and %.*e. Each returns the end, and writes no terminator. */
char *barge_format_general(char *text, double number, int digits);
char *barge_format_scientific(char *text, double number, int decimals);

/* False unless all of the text is a number that a double can hold. */
bool barge_parse_double(const char *text, size_t size, double *number);

#ifdef __cplusplus
}
#endif

#endif
