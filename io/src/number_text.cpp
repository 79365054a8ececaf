#include "number_text.h"

#include <barge/output.h>

#include <charconv>

char *barge_format_integer(char *text, uint64_t number) {
    if (number <= UINT32_MAX)
        return std::to_chars(text, text + BARGE_INTEGER_DIGITS, static_cast<uint32_t>(number)).ptr;
    return std::to_chars(text, text + BARGE_INTEGER_DIGITS, number).ptr;
}

char *barge_format_general(char *text, double number, int digits) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::general, digits).ptr;
}

char *barge_format_scientific(char *text, double number, int decimals) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::scientific, decimals).ptr;
}
