/* Text that can grow, with the padding that the parsers need and room for one more line end. */
#ifndef BARGE_TEXT_BUFFER_H
#define BARGE_TEXT_BUFFER_H

#include <barge/context.h>

typedef struct text_buffer {
    char *text;
    size_t bytes, capacity;
} text_buffer;

/* Keeps the text, but may move it. */
bool barge_text_reserve(barge_context *context, text_buffer *buffer, size_t capacity);
void barge_text_release(text_buffer *buffer);

#endif
