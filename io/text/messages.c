#include "layout.h"
#include "util/util.h"

shown_text barge_show(barge_text text) {
    enum { SHOWN_BYTES = 60 };
    shown_text shown = {""};
    size_t size = text.size < SHOWN_BYTES ? text.size : SHOWN_BYTES;
    while (size > 0 && size < text.size && (text.bytes[size] & 0xc0) == 0x80) size--; /* not inside a character */
    barge_escape(shown.text, sizeof shown.text, (barge_text){text.bytes, size});
    if (size < text.size) BARGE_APPEND(shown.text, "...");
    return shown;
}
