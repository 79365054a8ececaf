/* The C face of std::to_chars, which is several times faster than printf and has no locale. */
#ifndef BARGE_NUMBER_TEXT_H
#define BARGE_NUMBER_TEXT_H

#ifdef __cplusplus
extern "C" {
#endif

enum { DOUBLE_TEXT_BYTES = 24 };

/* As %.*g and %.*e. Each returns the end, and writes no terminator. */
char *barge_format_general(char *text, double number, int digits);
char *barge_format_scientific(char *text, double number, int decimals);

#ifdef __cplusplus
}
#endif

#endif
