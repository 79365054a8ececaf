#include "escape.h"

#include <stdio.h>

/* Unicode's second set of control characters, U+0080 to U+009F, is 0xc2 0x80 to 0xc2 0x9f in UTF-8. */
static bool starts_wide_control(barge_text text, size_t at) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    return at + 1 < text.size && bytes[at] == 0xc2 && bytes[at + 1] >= 0x80 && bytes[at + 1] <= 0x9f;
}

static bool must_be_escaped(barge_text text, size_t at) {
    const unsigned char byte = (unsigned char)text.bytes[at];
    if (text.size - at >= 3 && memcmp(text.bytes + at, "\n  ", 3) == 0) return false;
    if (byte < ' ' || byte == 0x7f) return true;
    return starts_wide_control(text, at) || (at > 0 && starts_wide_control(text, at - 1));
}

void barge_escape(char *escaped, size_t capacity, barge_text text) {
    size_t used = 0;
    for (size_t at = 0; at < text.size; at++) {
        char piece[sizeof "\\xNN"] = {text.bytes[at]};
        if (must_be_escaped(text, at)) snprintf(piece, sizeof piece, "\\x%02x", (unsigned char)text.bytes[at]);
        const size_t length = strlen(piece);
        if (used + length >= capacity) break;
        memcpy(escaped + used, piece, length);
        used += length;
    }
    escaped[used] = '\0';
}
