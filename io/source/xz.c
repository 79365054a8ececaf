/* xz, through liblzma. */
#include "codec.h"

#include <lzma.h>

enum { FAST_PRESET = 1 }; /* its dictionary of 1 MiB already covers a whole piece of output */

#define HAS_THREADS (LZMA_VERSION >= 50040002)

/* Since 5.4 the library unpacks blocks on threads of its own, if their headers give their sizes, as xz -T writes them.
 */
static bool start_member(void *state, unsigned threads BARGE_UNUSED) {
#if HAS_THREADS
    enum { BYTES_PER_THREAD = 64 << 20 }; /* enough for the blocks of the default preset, which hold 24 MiB */
    const lzma_mt options = {
        .threads = threads, .memlimit_threading = (uint64_t)threads * BYTES_PER_THREAD, .memlimit_stop = UINT64_MAX};
    if (threads > 1) return lzma_stream_decoder_mt(state, &options) == LZMA_OK;
#endif
    return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK;
}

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
                              .starts_threads = HAS_THREADS,
                              .release = release,
                              .encoded_bound = encoded_bound,
                              .encode = encode};
