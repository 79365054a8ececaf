/* Zstandard, through libzstd. To the library, a skippable frame is a member without text. */
#include "codec.h"

#include <zstd.h>
#include <zstd_errors.h>

enum { FASTEST_LEVEL = 1 };

static bool start_member(void *state, unsigned threads BARGE_UNUSED) {
    ZSTD_DCtx **decoder = state;
    if (*decoder) return true; /* it goes from one frame to the next by itself */
    *decoder = ZSTD_createDCtx();
    if (!*decoder) return false;
    /* The library's default limit refuses what `zstd --long=31` writes. */
    ZSTD_DCtx_setParameter(*decoder, ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return true;
}

static codec_result decode(void *state, codec_buffers *buffers) {
    ZSTD_inBuffer input = {.src = buffers->input, .size = buffers->input_bytes};
    ZSTD_outBuffer output = {.dst = buffers->output, .size = buffers->output_bytes};
    const size_t result = ZSTD_decompressStream(*(ZSTD_DCtx **)state, &output, &input);
    codec_advance(buffers, input.size - input.pos, output.size - output.pos);
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error: return result == 0 ? CODEC_MEMBER_ENDED : CODEC_IN_MEMBER;
    case ZSTD_error_checksum_wrong: return CODEC_WRONG_CHECKSUM;
    case ZSTD_error_memory_allocation: return CODEC_NO_MEMORY;
    default: return CODEC_CORRUPT;
    }
}

static void release(void *state) { ZSTD_freeDCtx(*(ZSTD_DCtx **)state); }

static size_t encode(const char *text, size_t text_bytes, char *room) {
    ZSTD_CCtx *encoder = ZSTD_createCCtx();
    if (!encoder) return 0;
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, FASTEST_LEVEL);
    ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
    const size_t bytes = ZSTD_compress2(encoder, room, ZSTD_compressBound(text_bytes), text, text_bytes);
    ZSTD_freeCCtx(encoder);
    return ZSTD_isError(bytes) ? 0 : bytes;
}

const codec barge_zstd_codec = {.state_bytes = sizeof(ZSTD_DCtx *),
                                .start_member = start_member,
                                .decode = decode,
                                .release = release,
                                .encoded_bound = ZSTD_compressBound,
                                .encode = encode};
