#include "number_text.h"

#include <charconv>

char *barge_format_general(char *text, double number, int digits) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::general, digits).ptr;
}

char *barge_format_scientific(char *text, double number, int decimals) {
    return std::to_chars(text, text + DOUBLE_TEXT_BYTES, number, std::chars_format::scientific, decimals).ptr;
}

bool barge_parse_double(const char *text, size_t size, double *number) {
    const std::from_chars_result result = std::from_chars(text, text + size, *number);
    return result.ec == std::errc() && result.ptr == text + size;
}
