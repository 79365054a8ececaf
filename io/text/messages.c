#include "layout.h"

shown_text barge_show(barge_text text) {
    enum { SHOWN_BYTES = 60 };
    shown_text shown = {""};
    size_t size = text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES;
    while (size > 0 && size < text.size && (text.bytes[size] & 0xc0) == 0x80) size--; /* not inside a character */
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)text.bytes[i];
        BARGE_APPEND(shown.text, byte < ' ' || byte == 0x7f ? "\\x%02x" : "%c", byte);
    }
    if (size < text.size) BARGE_APPEND(shown.text, "...");
    return shown;
}
