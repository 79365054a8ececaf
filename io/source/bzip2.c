/* bzip2, through libbz2. */
#include "codec.h"

#include <bzlib.h>

enum { LARGEST_BLOCKS = 9 }; /* of 900 kB, as the bzip2 program's default */

static void release(void *state) { BZ2_bzDecompressEnd(state); }

static bool start_member(void *state) {
    release(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static codec_result decode(void *state, codec_buffers *buffers) {
    bz_stream *stream = state;
    stream->next_in = (char *)buffers->input;
    stream->avail_in = buffers->input_bytes;
    stream->next_out = (char *)buffers->output;
    stream->avail_out = buffers->output_bytes;
    const int result = BZ2_bzDecompress(stream);
    codec_advance(buffers, stream->avail_in, stream->avail_out);
    switch (result) {
    case BZ_OK: return CODEC_IN_MEMBER;
    case BZ_STREAM_END: return CODEC_MEMBER_ENDED;
    case BZ_MEM_ERROR: return CODEC_NO_MEMORY;
    default: return CODEC_CORRUPT;
    }
}

/* The library's manual asks for 1% and 600 bytes more than the text. */
static size_t encoded_bound(size_t text_bytes) { return text_bytes + text_bytes / 100 + 601; }

static size_t encode(const char *text, size_t text_bytes, char *room) {
    unsigned bytes = (unsigned)encoded_bound(text_bytes);
    const int result = BZ2_bzBuffToBuffCompress(room, &bytes, (char *)text, (unsigned)text_bytes, LARGEST_BLOCKS, 0, 0);
    return result == BZ_OK ? bytes : 0;
}

const codec barge_bzip2_codec = {.state_bytes = sizeof(bz_stream),
                                 .start_member = start_member,
                                 .decode = decode,
                                 .release = release,
                                 .encoded_bound = encoded_bound,
                                 .encode = encode};
