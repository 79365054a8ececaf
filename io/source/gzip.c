#include "gzip.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <isa-l/igzip_lib.h>
#include <string.h>

enum { INPUT_BYTES = 256 << 10, LONGEST_HEADER = 72 << 10 };

struct gzip_decoder {
    struct inflate_state state;
    bool in_member, input_ended;
    uint8_t input[INPUT_BYTES];
};

bool barge_gzip_require(barge_context *context, const char *name) {
    (void)context, (void)name;
    return true;
}

gzip_decoder *barge_gzip_decoder_create(byte_source *source) {
    gzip_decoder *decoder = barge_allocate(source->context, 1, sizeof *decoder);
    if (!decoder) return NULL;
    isal_inflate_init(&decoder->state);
    decoder->state.next_in = decoder->input;
    decoder->in_member = decoder->input_ended = false;
    return decoder;
}

/* Keeps a member's whole header in the buffer: ISA-L forgets part of one that is split between calls. */
static void top_up(byte_source *source) {
    gzip_decoder *decoder = source->gzip;
    struct inflate_state *state = &decoder->state;
    if (decoder->input_ended || state->avail_in > (decoder->in_member ? 0 : LONGEST_HEADER)) return;
    memmove(decoder->input, state->next_in, state->avail_in);
    state->next_in = decoder->input;
    state->avail_in += (uint32_t)barge_source_read_raw(source, (char *)decoder->input + state->avail_in,
                                                       INPUT_BYTES - state->avail_in);
    decoder->input_ended = state->avail_in < INPUT_BYTES;
}

/* False at the end of the file. Zeros after a member are padding, as gzip itself takes them. */
static bool start_member(byte_source *source) {
    struct inflate_state *state = &source->gzip->state;
    for (top_up(source); state->avail_in > 0 && *state->next_in == 0; top_up(source)) {
        state->next_in++;
        state->avail_in--;
    }
    isal_inflate_reset(state);
    state->crc_flag = ISAL_GZIP;
    return source->gzip->in_member = state->avail_in > 0;
}

size_t barge_gzip_read(byte_source *source, char *text, size_t capacity) {
    gzip_decoder *decoder = source->gzip;
    struct inflate_state *state = &decoder->state;
    size_t filled = 0;
    while (filled < capacity && !barge_failed(source->context) && (decoder->in_member || start_member(source))) {
        top_up(source);
        state->next_out = (uint8_t *)text + filled;
        state->avail_out = (uint32_t)barge_min(capacity - filled, UINT32_MAX);
        const int result = isal_inflate(state);
        filled = (size_t)((char *)state->next_out - text);
        decoder->in_member = state->block_state != ISAL_BLOCK_FINISH;
        if (result != ISAL_DECOMP_OK)
            barge_fail(source->context, BARGE_ERROR_INPUT, "%s: the gzip data is corrupt%s; get the file again",
                       source->name, result == ISAL_INCORRECT_CHECKSUM ? " (its checksum is wrong)" : "");
        else if (decoder->in_member && decoder->input_ended && state->avail_out > 0)
            barge_fail(source->context, BARGE_ERROR_INPUT, "%s: the gzip data is cut short; get the file again",
                       source->name);
    }
    return filled;
}

static size_t member_capacity(size_t text_bytes) { return barge_divide_up(text_bytes + text_bytes / 8, 64) * 64 + 512; }

size_t barge_gzip_scratch_bytes(size_t text_bytes) {
    return barge_divide_up(sizeof(struct isal_zstream) + ISAL_DEF_LVL1_DEFAULT, 64) * 64 + member_capacity(text_bytes);
}

size_t barge_gzip_compress(const char *text, size_t bytes, char *scratch, const char **member) {
    struct isal_zstream *stream = (struct isal_zstream *)scratch;
    isal_deflate_stateless_init(stream);
    stream->level = 1;
    stream->level_buf = (uint8_t *)(stream + 1);
    stream->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->next_in = (uint8_t *)text;
    stream->avail_in = (uint32_t)bytes;
    stream->next_out = stream->level_buf + stream->level_buf_size;
    stream->avail_out = (uint32_t)member_capacity(bytes);
    *member = (const char *)stream->next_out;
    /* It cannot overflow: text that does not shrink is stored as it is. */
    isal_deflate_stateless(stream);
    return stream->total_out;
}
