#include "number_text.h"

#include <charconv>

char *barge_format_general(char *text, double number, int digits) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::general, digits).ptr;
}

char *barge_format_scientific(char *text, double number, int decimals) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::scientific, decimals).ptr;
}
