/* A checksum is a sum of hashes of each word and its place. Unlike a CRC, it can be taken in any order, so threads and
 * ranks check whichever parts they read and add up the results. */
#include "binary.h"

#include "comm/comm.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

enum { PIECE_BYTES = 256 << 10 }; /* still in a core's cache when it is summed or written */

static const uint64_t place_factor = 0x9e3779b97f4a7c15U; /* 2^64 over the golden ratio, as in SplitMix64 */

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_SUM(type)                                                                                               \
    BARGE_VECTORIZED static uint64_t sum_##type(const char *words, uint64_t first, size_t count) {                     \
        uint64_t sum = 0, place = first * place_factor;                                                                \
        for (size_t i = 0; i < count; i++) {                                                                           \
            type word;                                                                                                 \
            memcpy(&word, words + i * sizeof word, sizeof word);                                                       \
            place += place_factor;                                                                                     \
            sum += barge_mix(word + place);                                                                            \
        }                                                                                                              \
        return sum;                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_SUM(uint8_t)
DEFINE_SUM(uint32_t)
DEFINE_SUM(uint64_t)

uint64_t barge_checksum(const void *items, size_t item_bytes, uint64_t first, size_t count) {
    if (item_bytes == sizeof(uint8_t)) return sum_uint8_t(items, first, count);
    if (item_bytes == sizeof(uint32_t)) return sum_uint32_t(items, first, count);
    const size_t words = item_bytes / sizeof(uint64_t);
    return sum_uint64_t(items, first * words, count * words);
}

static size_t piece_items(size_t item_bytes) { return barge_max(PIECE_BYTES / item_bytes, 1); }

static char *fill_piece(uint64_t piece, char *bytes, void *user) {
    const binary_column *column = user;
    const uint64_t first = piece * piece_items(column->item_bytes);
    const size_t count = barge_min(column->count - first, piece_items(column->item_bytes));
    column->fill(first, count, bytes, column->user);
    return bytes + count * column->item_bytes;
}

barge_status barge_column_measure(barge_context *context, binary_column column, uint64_t *checksum, uint64_t *count) {
    uint64_t before = 0, sum = 0;
    BARGE_TRY(barge_prefix_sum(context, column.count, &before, count));
    const size_t items = piece_items(column.item_bytes);
#pragma omp parallel num_threads(barge_team(context, column.count)) reduction(+ : sum)
    {
        BARGE_SCOPED char *bytes = barge_allocate(context, barge_min(items, column.count), column.item_bytes);
#pragma omp for schedule(dynamic) nowait
        for (uint64_t piece = 0; piece < barge_divide_up(column.count, items); piece++) {
            if (!bytes) continue;
            const size_t filled = (size_t)(fill_piece(piece, bytes, &column) - bytes) / column.item_bytes;
            sum += barge_checksum(bytes, column.item_bytes, before + piece * items, filled);
        }
    }
    *checksum = sum;
    return barge_reduce(context, checksum, 1, BARGE_UINT64, BARGE_SUM);
}

static void copy_bytes(uint64_t first, size_t count, void *items, const void *bytes) {
    memcpy(items, (const char *)bytes + first, count);
}

binary_column barge_column_of_bytes(const barge_context *context, const void *bytes, size_t count) {
    return (binary_column){
        .count = barge_rank(context) == 0 ? count : 0, .item_bytes = 1, .fill = copy_bytes, .user = bytes};
}

static barge_status write_column(barge_output *output, binary_column column) {
    const size_t items = piece_items(column.item_bytes);
    return barge_output_write(output, barge_divide_up(column.count, items),
                              barge_min(items, column.count) * column.item_bytes, fill_piece, &column);
}

static uint64_t checksum_of_header(const void *header, size_t bytes) {
    return barge_checksum(header, sizeof(uint64_t), 0, bytes / sizeof(uint64_t) - 1);
}

barge_status barge_binary_write(barge_output *output, void *header, size_t header_bytes, const binary_column *columns,
                                size_t column_count) {
    const uint64_t checksum = checksum_of_header(header, header_bytes);
    memcpy((char *)header + header_bytes - sizeof checksum, &checksum, sizeof checksum);
    BARGE_TRY(write_column(output, barge_column_of_bytes(barge_output_context(output), header, header_bytes)));
    for (size_t i = 0; i < column_count; i++) BARGE_TRY(write_column(output, columns[i]));
    return BARGE_OK;
}

bool barge_refuse_damaged(const byte_source *source, const binary_kind *kind) {
    if (!barge_source_check_unchanged(source)) return false;
    barge_fail(source->context, BARGE_ERROR_INPUT, "%s: it is damaged or cut short; %s", source->name, kind->advice);
    return false;
}

bool barge_header_read(const byte_source *source, const binary_kind *kind, void *header, size_t header_bytes) {
    memset(header, 0, header_bytes);
    if (!barge_source_read_at(source, header, barge_min(header_bytes, source->size), 0)) return false;
    const file_mark *mark = header;
    if (memcmp(mark->magic, kind->newest.magic, sizeof mark->magic) != 0) {
        barge_fail(source->context, BARGE_ERROR_INPUT, "%s: this is not %s, or its start is damaged; %s", source->name,
                   kind->name, kind->advice);
        return false;
    }
    if (mark->version > kind->newest.version) {
        barge_fail(source->context, BARGE_ERROR_INPUT,
                   "%s: it has format version %u, which is newer than this Barge; upgrade Barge, or %s", source->name,
                   mark->version, kind->advice);
        return false;
    }
    uint64_t checksum;
    memcpy(&checksum, (char *)header + header_bytes - sizeof checksum, sizeof checksum);
    if (checksum != checksum_of_header(header, header_bytes) || mark->version == 0 || mark->flags & ~kind->newest.flags)
        return barge_refuse_damaged(source, kind);
    return true;
}

uint64_t barge_column_read(const byte_source *source, uint64_t offset, size_t item_bytes, uint64_t first,
                           uint64_t count, void *items) {
    uint64_t sum = 0;
    const size_t step = piece_items(item_bytes);
#pragma omp parallel for schedule(static) num_threads(barge_team(source->context, count)) reduction(+ : sum)
    for (uint64_t done = 0; done < count; done += step) {
        char *piece = (char *)items + done * item_bytes;
        const size_t length = barge_min(step, count - done);
        if (barge_source_read_at(source, piece, length * item_bytes, offset + (first + done) * item_bytes))
            sum += barge_checksum(piece, item_bytes, first + done, length);
    }
    return sum;
}
