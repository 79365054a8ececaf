#include "text_buffer.h"

#include "layout.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

bool barge_text_reserve(barge_context *context, text_buffer *buffer, size_t capacity) {
    if (buffer->text && capacity <= buffer->capacity) return true;
    capacity = barge_max(capacity, 2 * buffer->capacity);
    char *padded = barge_allocate(context, capacity + 1 + 2 * (size_t)TEXT_PADDING, 1);
    if (!padded) return false;
    const text_buffer larger = {(char *)memset(padded, 0, TEXT_PADDING) + TEXT_PADDING, buffer->bytes, capacity};
    if (buffer->text) memcpy(larger.text, buffer->text, buffer->bytes);
    barge_text_release(buffer);
    *buffer = larger;
    return true;
}

void barge_text_release(text_buffer *buffer) {
    barge_free(buffer->text ? buffer->text - TEXT_PADDING : NULL);
    *buffer = (text_buffer){0};
}
