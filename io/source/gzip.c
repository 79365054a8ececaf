/* gzip, through ISA-L, which is about three times as fast as zlib. */
#include "codec.h"

#include <barge/detail/numbers.h>

#include <isa-l/igzip_lib.h>

enum { ALIGNMENT = 64, HEADER_ROOM = 512 };

static bool start_member(void *state, unsigned threads BARGE_UNUSED) {
    struct inflate_state *stream = state;
    isal_inflate_reset(stream);
    stream->crc_flag = ISAL_GZIP;
    return true;
}

static codec_result decode(void *state, codec_buffers *buffers) {
    struct inflate_state *stream = state;
    stream->next_in = buffers->input;
    stream->avail_in = buffers->input_bytes;
    stream->next_out = buffers->output;
    stream->avail_out = buffers->output_bytes;
    const int result = isal_inflate(stream);
    codec_advance(buffers, stream->avail_in, stream->avail_out);
    if (result == ISAL_INCORRECT_CHECKSUM) return CODEC_WRONG_CHECKSUM;
    if (result != ISAL_DECOMP_OK) return CODEC_CORRUPT;
    return stream->block_state == ISAL_BLOCK_FINISH ? CODEC_MEMBER_ENDED : CODEC_IN_MEMBER;
}

/* Text that does not shrink is stored as it is, so a member cannot outgrow this. */
static size_t member_bound(size_t text_bytes) {
    return barge_divide_up(text_bytes + text_bytes / 8, ALIGNMENT) * ALIGNMENT + HEADER_ROOM;
}

/* The encoder's own state lies behind the member. */
static size_t encoded_bound(size_t text_bytes) {
    return member_bound(text_bytes) + sizeof(struct isal_zstream) + ISAL_DEF_LVL1_DEFAULT;
}

static size_t encode(const char *text, size_t text_bytes, char *room) {
    struct isal_zstream *stream = (struct isal_zstream *)(room + member_bound(text_bytes));
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)text;
    stream->avail_in = (uint32_t)text_bytes;
    stream->next_out = (uint8_t *)room;
    stream->avail_out = (uint32_t)member_bound(text_bytes);
    isal_deflate_stateless(stream);
    return stream->total_out;
}

const codec barge_gzip_codec = {.state_bytes = sizeof(struct inflate_state),
                                .start_member = start_member,
                                .decode = decode,
                                .encoded_bound = encoded_bound,
                                .encode = encode};
