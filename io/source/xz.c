/* xz, through liblzma. */
#include "codec.h"

#include <lzma.h>

enum { FAST_PRESET = 1 }; /* its dictionary of 1 MiB already covers a whole piece of output */

static bool start_member(void *state) { return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK; }

static codec_result decode(void *state, codec_buffers *buffers) {
    lzma_stream *stream = state;
    stream->next_in = buffers->input;
    stream->avail_in = buffers->input_bytes;
    stream->next_out = buffers->output;
    stream->avail_out = buffers->output_bytes;
    const lzma_ret result = lzma_code(stream, LZMA_RUN);
    codec_advance(buffers, stream->avail_in, stream->avail_out);
    switch (result) {
    case LZMA_OK:
    case LZMA_BUF_ERROR: return CODEC_IN_MEMBER;
    case LZMA_STREAM_END: return CODEC_MEMBER_ENDED;
    case LZMA_MEM_ERROR: return CODEC_NO_MEMORY;
    default: return CODEC_CORRUPT;
    }
}

static void release(void *state) { lzma_end(state); }

static size_t encoded_bound(size_t text_bytes) { return lzma_stream_buffer_bound(text_bytes); }

static size_t encode(const char *text, size_t text_bytes, char *room) {
    size_t bytes = 0;
    const lzma_ret result = lzma_easy_buffer_encode(FAST_PRESET, LZMA_CHECK_CRC64, NULL, (const uint8_t *)text,
                                                    text_bytes, (uint8_t *)room, &bytes, encoded_bound(text_bytes));
    return result == LZMA_OK ? bytes : 0;
}

const codec barge_xz_codec = {.state_bytes = sizeof(lzma_stream),
                              .start_member = start_member,
                              .decode = decode,
                              .release = release,
                              .encoded_bound = encoded_bound,
                              .encode = encode};
