/* The table of compression formats, and the loop over a file's members. A file may end only where a member does, and
 * whatever follows a member must be another one, so damage never passes for the end of the data. */
#include "compression.h"

#include "codec.h"
#include "decompressor.h"
#include "file_system.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <unistd.h>

enum {
    INPUT_BYTES = 256 << 10,
    LONGEST_HEADER = 72 << 10,
    THREADED_FILE_BYTES = 1 << 20, /* a smaller one is not worth starting threads for */
    MOST_THREADS = 32              /* for one file; each holds a block, and together they keep its parsers busy */
};

/* The build defines each of these as the address of a codec, or as null if its library is missing. */
static const struct {
    const char *name, *suffix, *package;
    const codec *codec;
} formats[COMPRESSION_FORMATS] = {
    [COMPRESSION_NONE] = {.suffix = ""},
    [COMPRESSION_GZIP] = {.name = "gzip", .suffix = ".gz", .package = "libisal-dev", .codec = GZIP_CODEC},
    [COMPRESSION_ZSTD] = {.name = "zstd", .suffix = ".zst", .package = "libzstd-dev", .codec = ZSTD_CODEC},
    [COMPRESSION_XZ] = {.name = "xz", .suffix = ".xz", .package = "liblzma-dev", .codec = XZ_CODEC},
    [COMPRESSION_BZIP2] = {.name = "bzip2", .suffix = ".bz2", .package = "libbz2-dev", .codec = BZIP2_CODEC}};

static bool starts_with(const char *bytes, size_t count, const char *magic) {
    return count >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

compression_format barge_compression_of_bytes(const char *bytes, size_t count) {
    if (starts_with(bytes, count, "\x1f\x8b")) return COMPRESSION_GZIP;
    if (count < 4) return COMPRESSION_NONE;
    /* pzstd, among others, starts with a skippable frame, which has any of 16 magic numbers. */
    const bool is_skippable_frame = (bytes[0] & 0xf0) == 0x50 && starts_with(bytes + 1, count - 1, "\x2a\x4d\x18");
    if (is_skippable_frame || starts_with(bytes, count, "\x28\xb5\x2f\xfd")) return COMPRESSION_ZSTD;
    if (starts_with(bytes, count, "\xfd\x37zXZ")) return COMPRESSION_XZ;
    if (starts_with(bytes, count, "BZh") && bytes[3] >= '1' && bytes[3] <= '9') return COMPRESSION_BZIP2;
    return COMPRESSION_NONE;
}

compression_format barge_compression_of_name(const char *name) {
    for (compression_format format = COMPRESSION_GZIP; format < COMPRESSION_FORMATS; format++)
        if (ends_with_suffix(name, strlen(name), formats[format].suffix)) return format;
    return COMPRESSION_NONE;
}

const char *barge_compression_suffix(compression_format format) { return formats[format].suffix; }

bool barge_compression_require(barge_context *context, compression_format format, const char *name) {
    if (format == COMPRESSION_NONE || formats[format].codec) return true;
    barge_fail(context, BARGE_ERROR_LIMIT,
               "%s: this build has no %s; install %s and build again, or use a pipe with %s", name,
               formats[format].name, formats[format].package, formats[format].name);
    return false;
}

size_t barge_compressed_bound(compression_format format, size_t text_bytes) {
    return formats[format].codec->encoded_bound(text_bytes);
}

size_t barge_compress(barge_context *context, compression_format format, const char *text, size_t bytes, char *room) {
    const size_t member_bytes = formats[format].codec->encode(text, bytes, room);
    if (member_bytes == 0) barge_fail(context, BARGE_ERROR_MEMORY, "out of memory for %s", formats[format].name);
    return member_bytes;
}

struct decompressor {
    const codec *codec;
    codec_buffers buffers;
    bool in_member, input_ended;
    unsigned threads;
    uint64_t text_bytes; /* so far */
    uint8_t input[INPUT_BYTES];
    _Alignas(64) char state[];
};

decompressor *barge_decompressor_create(const byte_source *source) {
    if (!barge_compression_require(source->context, source->compression, source->name)) return NULL;
    const codec *chosen = formats[source->compression].codec;
    decompressor *decoder = barge_allocate(source->context, 1, sizeof *decoder + chosen->state_bytes);
    if (!decoder) return NULL;
    decoder->codec = chosen;
    decoder->buffers = (codec_buffers){.input = decoder->input};
    decoder->in_member = false;
    decoder->input_ended = false;
    decoder->threads = 1;
    decoder->text_bytes = 0;
    memset(decoder->state, 0, chosen->state_bytes);
    return decoder;
}

void barge_decompressor_destroy(decompressor *decoder) {
    if (decoder && decoder->codec->release) decoder->codec->release(decoder->state);
    barge_free(decoder);
}

static void refuse(const byte_source *source, const char *fault) {
    if (!barge_source_check_unchanged(source)) return;
    barge_fail(source->context, BARGE_ERROR_INPUT, "%s: the %s data is %s; get the file again", source->name,
               formats[source->compression].name, fault);
}

static void fail_for_memory(const byte_source *source) {
    barge_fail(source->context, BARGE_ERROR_MEMORY, "%s: out of memory for its %s data", source->name,
               formats[source->compression].name);
}

/* Between members, it keeps a whole header in the buffer: ISA-L forgets part of one that is split between calls. */
static void refill(byte_source *source) {
    decompressor *decoder = source->decompressor;
    codec_buffers *buffers = &decoder->buffers;
    const size_t kept = buffers->input_bytes;
    if (decoder->input_ended || kept > (decoder->in_member ? 0 : LONGEST_HEADER)) return;
    memmove(decoder->input, buffers->input, kept);
    const size_t added = barge_source_read_raw(source, (char *)decoder->input + kept, INPUT_BYTES - kept);
    buffers->input = decoder->input;
    buffers->input_bytes = (uint32_t)(kept + added);
    decoder->input_ended = buffers->input_bytes < INPUT_BYTES;
}

/* False at the end of the file, or on a failure. Zeros after a member are padding, as gzip and xz take them. */
static bool start_member(byte_source *source) {
    decompressor *decoder = source->decompressor;
    codec_buffers *buffers = &decoder->buffers;
    refill(source);
    while (buffers->input_bytes > 0 && *buffers->input == 0) {
        buffers->input++;
        buffers->input_bytes--;
        refill(source);
    }
    if (buffers->input_bytes == 0) return false;
    decoder->in_member = decoder->codec->start_member(decoder->state, decoder->threads);
    if (!decoder->in_member) fail_for_memory(source);
    return decoder->in_member;
}

/* As a codec's `read`, for those that take one member at a time. */
static codec_result read_member(byte_source *source, char *text, size_t capacity, size_t *filled) {
    decompressor *decoder = source->decompressor;
    codec_buffers *buffers = &decoder->buffers;
    if (!decoder->in_member && !start_member(source)) return CODEC_MEMBER_ENDED;
    refill(source);
    const uint32_t offered = buffers->input_bytes;
    buffers->output = (uint8_t *)text + *filled;
    buffers->output_bytes = (uint32_t)barge_min(capacity - *filled, UINT32_MAX);
    const codec_result result = decoder->codec->decode(decoder->state, buffers);
    const size_t made = (size_t)((char *)buffers->output - text) - *filled;
    *filled += made;
    if (result == CODEC_IN_MEMBER && made == 0 && buffers->input_bytes == offered) return CODEC_CUT_SHORT;
    if (result != CODEC_MEMBER_ENDED) return result;
    decoder->in_member = false;
    return CODEC_IN_MEMBER;
}

size_t barge_decompressor_read(byte_source *source, char *text, size_t capacity) {
    decompressor *decoder = source->decompressor;
    const codec *chosen = decoder->codec;
    size_t filled = 0;
    for (codec_result result = CODEC_IN_MEMBER; filled < capacity && result != CODEC_MEMBER_ENDED;) {
        if (barge_failed(source->context)) break;
        result = chosen->read ? chosen->read(decoder->state, source, decoder->threads, text, capacity, &filled)
                              : read_member(source, text, capacity, &filled);
        if (result == CODEC_CUT_SHORT) refuse(source, "cut short");
        if (result == CODEC_CORRUPT) refuse(source, "corrupt");
        if (result == CODEC_WRONG_CHECKSUM) refuse(source, "corrupt (its checksum is wrong)");
        if (result == CODEC_NO_MEMORY) fail_for_memory(source);
    }
    decoder->text_bytes += filled;
    return filled;
}

bool barge_source_use_threads(byte_source *source, size_t threads) {
    decompressor *decoder = source->decompressor;
    if (!decoder || threads == 1) return false;
    decoder->threads = (unsigned)barge_min(threads, MOST_THREADS);
    if (!decoder->codec->starts_threads || !source->is_shared || source->size < THREADED_FILE_BYTES) return false;

    /* It takes them only at the start of a member. The little that has been read is read again, and passed over. */
    if (source->ended || lseek(source->descriptor, 0, SEEK_SET) != 0) return false;
    source->raw_bytes_read = 0;
    decoder->buffers = (codec_buffers){.input = decoder->input};
    decoder->in_member = false;
    const uint64_t known_bytes = decoder->text_bytes;
    char passed[4096];
    for (decoder->text_bytes = 0; decoder->text_bytes < known_bytes;)
        if (barge_decompressor_read(source, passed, barge_min(sizeof passed, known_bytes - decoder->text_bytes)) == 0)
            break;
    return true;
}
