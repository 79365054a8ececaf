/* bzip2, through libbz2, with several blocks unpacked at once.
 *
 * A file's blocks do not depend on each other, but the library takes only whole members, on one thread. So, as
 * bzip2recover does, this finds the blocks by the 48-bit marks that open them, at any bit, and makes a member of each.
 * The members become OpenMP tasks, for the threads that wait for the reading one. Packed data may hold a mark by
 * chance. The block that it cuts short then fails, and is tried again without that mark. */
#include "codec.h"

#include "byte_source.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <bzlib.h>
#include <string.h>

enum {
    LARGEST_BLOCKS = 9, /* of 900 kB, as the bzip2 program's default */
    HEADER_BITS = 32,   /* "BZh" and that digit */
    MARK_BITS = 48,
    CHECKSUM_BITS = 32,         /* after each mark */
    LONGEST_PACKED = 3 << 20,   /* 900,000 codes of 20 bits, and their tables */
    USUAL_TEXT_BYTES = 1 << 20, /* of a block; long runs of one byte make more */
    INPUT_STEP = 256 << 10,
    MOST_BLOCKS = 32
};

static const uint64_t block_mark = 0x314159265359, end_mark = 0x177245385090;

/* A place in the file. */
typedef struct position {
    size_t bit;        /* in the input buffer */
    char level;        /* the digit of the member's header, or 0 between members */
    uint32_t checksum; /* of the member's blocks so far */
    size_t false_mark; /* where the next block is known not to end, or 0 */
} position;

typedef struct block {
    position start;
    size_t end_bit;
    bz_stream stream;
    int result;
    uint8_t *member;
    char *text;
    size_t text_bytes, taken;
} block;

typedef struct unpacker {
    uint8_t *input; /* with room for a word after its end */
    size_t input_bytes, capacity;
    position next;
    block blocks[MOST_BLOCKS];
    size_t count, current;
} unpacker;

static void release_blocks(unpacker *own) {
    for (block *part = own->blocks; part < own->blocks + own->count; part++) {
        BZ2_bzDecompressEnd(&part->stream);
        barge_free(part->member);
        barge_free(part->text);
    }
    own->count = own->current = 0;
}

static void release(void *state) {
    release_blocks(state);
    barge_free(((unpacker *)state)->input);
}

/* Reads on until the buffer holds so many bits. False if the file ends first, or on a failure. */
static bool reach(unpacker *own, byte_source *source, size_t bits) {
    while (8 * own->input_bytes < bits) {
        if (own->input_bytes + INPUT_STEP > own->capacity) {
            const size_t capacity = 2 * own->capacity + INPUT_STEP;
            uint8_t *larger = barge_allocate_zeroed(source->context, capacity + sizeof(uint64_t), 1);
            if (!larger) return false;
            if (own->input) memcpy(larger, own->input, own->input_bytes);
            barge_free(own->input);
            own->input = larger;
            own->capacity = capacity;
        }
        const size_t added = barge_source_read_raw(source, (char *)own->input + own->input_bytes, INPUT_STEP);
        if (added == 0) return false;
        own->input_bytes += added;
    }
    return true;
}

/* Up to 56 bits. The first in a byte is its highest. */
static inline uint64_t bits_at(const uint8_t *bytes, size_t bit, unsigned count) {
    uint64_t word;
    memcpy(&word, bytes + bit / 8, sizeof word);
    return __builtin_bswap64(word) << bit % 8 >> (64 - count);
}

/* Writes up to 56 bits, and zeros after them. */
static void put_bits(uint8_t *bytes, size_t bit, uint64_t value, unsigned count) {
    const uint64_t before = (uint64_t)(bytes[bit / 8] & 0xff00 >> bit % 8) << 56;
    const uint64_t word = __builtin_bswap64(before | value << (64 - count) >> bit % 8);
    memcpy(bytes + bit / 8, &word, sizeof word);
}

/* Finds the mark that ends the next block. Wherever a mark starts in a byte, it fills the two after that, so tables of
 * those rule out nearly every place. */
static codec_result find_end(unpacker *own, byte_source *source, size_t *end_bit) {
    uint8_t shifts_of[2][256] = {{0}};
    for (unsigned shift = 0; shift < 8; shift++) {
        for (unsigned i = 0; i < 2; i++) {
            shifts_of[i][block_mark >> (32 - 8 * i + shift) & 0xff] |= (uint8_t)(1 << shift);
            shifts_of[i][end_mark >> (32 - 8 * i + shift) & 0xff] |= (uint8_t)(1 << shift);
        }
    }
    const size_t first = (own->next.bit + MARK_BITS + CHECKSUM_BITS) / 8;
    for (size_t at = first; at < first + LONGEST_PACKED; at++) {
        if (at + sizeof(uint64_t) > own->input_bytes && !reach(own, source, 8 * (at + sizeof(uint64_t))))
            return own->next.false_mark ? CODEC_CORRUPT : CODEC_CUT_SHORT;
        unsigned shifts = shifts_of[0][own->input[at + 1]] & shifts_of[1][own->input[at + 2]];
        for (; shifts != 0; shifts &= shifts - 1) {
            *end_bit = 8 * at + (size_t)__builtin_ctz(shifts);
            const uint64_t mark = bits_at(own->input, *end_bit, MARK_BITS);
            if ((mark == block_mark || mark == end_mark) && *end_bit > own->next.false_mark) return CODEC_IN_MEMBER;
        }
    }
    return CODEC_CORRUPT;
}

/* Moves past the ends and headers of members. CODEC_IN_MEMBER means that a block follows, and CODEC_MEMBER_ENDED that
 * the file ends. Zeros after a member are padding. */
static codec_result find_start(unpacker *own, byte_source *source) {
    position *next = &own->next;
    for (;;) {
        if (!next->level) {
            while (reach(own, source, next->bit + 8) && own->input[next->bit / 8] == 0) next->bit += 8;
            if (next->bit == 8 * own->input_bytes) return CODEC_MEMBER_ENDED;
            if (!reach(own, source, next->bit + HEADER_BITS)) return CODEC_CUT_SHORT;
            const char *header = (const char *)own->input + next->bit / 8;
            if (barge_compression_of_bytes(header, HEADER_BITS / 8) != COMPRESSION_BZIP2) return CODEC_CORRUPT;
            *next = (position){.bit = next->bit + HEADER_BITS, .level = header[3]};
        }
        if (!reach(own, source, next->bit + MARK_BITS + CHECKSUM_BITS)) return CODEC_CUT_SHORT;
        const uint64_t mark = bits_at(own->input, next->bit, MARK_BITS);
        if (mark != end_mark) return mark == block_mark ? CODEC_IN_MEMBER : CODEC_CORRUPT;
        if (bits_at(own->input, next->bit + MARK_BITS, CHECKSUM_BITS) != next->checksum) return CODEC_WRONG_CHECKSUM;
        *next = (position){.bit = 8 * barge_divide_up(next->bit + MARK_BITS + CHECKSUM_BITS, 8)};
    }
}

static codec_result add_block(unpacker *own, byte_source *source) {
    size_t end_bit = 0;
    codec_result result = find_start(own, source);
    if (result == CODEC_IN_MEMBER) result = find_end(own, source, &end_bit);
    if (result != CODEC_IN_MEMBER) return result;
    const position start = own->next;
    own->blocks[own->count++] = (block){.start = start, .end_bit = end_bit};
    const uint32_t checksum = (uint32_t)bits_at(own->input, start.bit + MARK_BITS, CHECKSUM_BITS);
    own->next = (position){
        .bit = end_bit, .level = start.level, .checksum = (start.checksum << 1 | start.checksum >> 31) ^ checksum};
    return CODEC_IN_MEMBER;
}

static void unpack_more(block *part) {
    part->stream.next_out = part->text;
    part->stream.avail_out = USUAL_TEXT_BYTES;
    part->result = BZ2_bzDecompress(&part->stream);
    part->text_bytes = USUAL_TEXT_BYTES - part->stream.avail_out;
    part->taken = 0;
    if (part->result == BZ_OK && part->stream.avail_out > 0) part->result = BZ_UNEXPECTED_EOF;
    if (part->result != BZ_OK) BZ2_bzDecompressEnd(&part->stream);
}

static void unpack(barge_context *context, const uint8_t *input, block *part) {
    enum { STEP_BITS = 56 };
    const size_t bits = part->end_bit - part->start.bit, end = HEADER_BITS + bits;
    const size_t member_bytes = barge_divide_up(end + MARK_BITS + CHECKSUM_BITS, 8);
    uint8_t *member = part->member = barge_allocate_zeroed(context, member_bytes + sizeof(uint64_t), 1);
    part->text = barge_allocate(context, USUAL_TEXT_BYTES, 1);
    part->result = member && part->text ? BZ2_bzDecompressInit(&part->stream, 0, 0) : BZ_MEM_ERROR;
    if (part->result != BZ_OK || !member) return;
    memcpy(member, (const char[]){'B', 'Z', 'h', part->start.level}, HEADER_BITS / 8);
    for (size_t done = 0; done < bits; done += STEP_BITS)
        put_bits(member, HEADER_BITS + done, bits_at(input, part->start.bit + done, STEP_BITS), STEP_BITS);
    put_bits(member, end, end_mark, MARK_BITS);
    /* The checksum of a member with one block is that block's. */
    put_bits(member, end + MARK_BITS, bits_at(input, part->start.bit + MARK_BITS, CHECKSUM_BITS), CHECKSUM_BITS);
    part->stream.next_in = (char *)member;
    part->stream.avail_in = (unsigned)member_bytes;
    unpack_more(part);
}

/* Unpacks a block for each thread. What stops it after the first will be met again by the next call. */
static codec_result unpack_next_blocks(unpacker *own, byte_source *source, unsigned threads) {
    release_blocks(own);
    const size_t used = own->next.bit / 8;
    if (used > own->input_bytes / 2) {
        own->input_bytes -= used;
        memmove(own->input, own->input + used, own->input_bytes);
        own->next.bit -= 8 * used;
        if (own->next.false_mark) own->next.false_mark -= 8 * used;
    }
    const size_t wanted = barge_min(threads, MOST_BLOCKS);
    codec_result result = CODEC_IN_MEMBER;
    while (own->count < wanted && result == CODEC_IN_MEMBER) result = add_block(own, source);
    if (own->count == 0) return result;
    for (size_t i = 0; i < own->count; i++) {
#pragma omp task firstprivate(i)
        unpack(source->context, own->input, &own->blocks[i]);
    }
#pragma omp taskwait
    return CODEC_IN_MEMBER;
}

static codec_result read_text(void *state, byte_source *source, unsigned threads, char *text, size_t capacity,
                              size_t *filled) {
    unpacker *own = state;
    if (own->current == own->count) return unpack_next_blocks(own, source, threads);
    block *part = &own->blocks[own->current];
    if (part->result == BZ_MEM_ERROR) return CODEC_NO_MEMORY;
    if (part->result != BZ_OK && part->result != BZ_STREAM_END) {
        const bool has_given_text = part->stream.total_out_lo32 > part->text_bytes;
        if (part->start.false_mark || has_given_text) return CODEC_CORRUPT;
        own->next = part->start;
        own->next.false_mark = part->end_bit;
        return unpack_next_blocks(own, source, threads);
    }
    const size_t bytes = barge_min(capacity - *filled, part->text_bytes - part->taken);
    memcpy(text + *filled, part->text + part->taken, bytes);
    *filled += bytes;
    part->taken += bytes;
    if (part->taken < part->text_bytes) return CODEC_IN_MEMBER;
    if (part->result == BZ_OK)
        unpack_more(part);
    else
        own->current++;
    return CODEC_IN_MEMBER;
}

/* The library's manual asks for 1% and 600 bytes more than the text. */
static size_t encoded_bound(size_t text_bytes) { return text_bytes + text_bytes / 100 + 601; }

static size_t encode(const char *text, size_t text_bytes, char *room) {
    unsigned bytes = (unsigned)encoded_bound(text_bytes);
    const int result = BZ2_bzBuffToBuffCompress(room, &bytes, (char *)text, (unsigned)text_bytes, LARGEST_BLOCKS, 0, 0);
    return result == BZ_OK ? bytes : 0;
}

const codec barge_bzip2_codec = {.state_bytes = sizeof(unpacker),
                                 .read = read_text,
                                 .release = release,
                                 .encoded_bound = encoded_bound,
                                 .encode = encode};
