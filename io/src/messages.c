#include "layout.h"

#include <stdarg.h>
#include <stdio.h>

void barge_append(char *text, size_t capacity, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}

shown_text barge_show(barge_text text) {
    enum { SHOWN_BYTES = 60 };
    shown_text shown = {""};
    size_t size = text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES;
    while (size > 0 && size < text.size && (text.bytes[size] & 0xc0) == 0x80) size--; /* not inside a character */
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)text.bytes[i];
        APPEND(shown.text, byte < ' ' || byte == 0x7f ? "\\x%02x" : "%c", byte);
    }
    if (size < text.size) APPEND(shown.text, "...");
    return shown;
}
