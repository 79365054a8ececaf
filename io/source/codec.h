/* What each compression library is wrapped in. All four formats are a series of members (also called streams or
 * frames), and a codec handles one member at a time. The loop over members is in compression.c, so that one piece of
 * code decides where a file may end. Only bzip2, which reads ahead, follows the members itself. */
#ifndef BARGE_CODEC_H
#define BARGE_CODEC_H

#include <barge/base.h>

/* A codec moves both pointers on, and lowers both counts. The counts fit in 32 bits, as some libraries need. */
typedef struct codec_buffers {
    uint8_t *input, *output;
    uint32_t input_bytes, output_bytes;
} codec_buffers;

typedef enum codec_result {
    CODEC_IN_MEMBER, /* it needs more input or more room */
    CODEC_MEMBER_ENDED,
    CODEC_CUT_SHORT,
    CODEC_CORRUPT,
    CODEC_WRONG_CHECKSUM,
    CODEC_NO_MEMORY
} codec_result;

struct byte_source;

typedef struct codec {
    size_t state_bytes; /* of a decoder, which starts as zeros */
    /* Prepares for the next member, which may have so many `threads`; false if memory has run out. */
    bool (*start_member)(void *state, unsigned threads);
    codec_result (*decode)(void *state, codec_buffers *buffers);
    /* In place of those two: takes a step, which may add to the `filled` bytes of `text`. CODEC_MEMBER_ENDED is the end
     * of the file. */
    codec_result (*read)(void *state, struct byte_source *source, unsigned threads, char *text, size_t capacity,
                         size_t *filled);
    bool starts_threads;          /* of its own */
    void (*release)(void *state); /* or null */

    /* The room that `encode` needs for so many bytes of text. */
    size_t (*encoded_bound)(size_t text_bytes);
    /* Writes one whole member, with a checksum, at `room`. Returns its size, or 0 if memory has run out. */
    size_t (*encode)(const char *text, size_t text_bytes, char *room);
} codec;

extern const codec barge_gzip_codec, barge_zstd_codec, barge_xz_codec, barge_bzip2_codec;

static inline void codec_advance(codec_buffers *buffers, size_t input_left, size_t output_left) {
    buffers->input += buffers->input_bytes - input_left;
    buffers->output += buffers->output_bytes - output_left;
    buffers->input_bytes = (uint32_t)input_left;
    buffers->output_bytes = (uint32_t)output_left;
}

#endif
