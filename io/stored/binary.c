#include "binary.h"
#include "comm/comm.h"
#include "runtime/runtime.h"

#include "write/output_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { PIECE_BYTES = 256 << 10 };

static const uint64_t place_factor = 0x9e3779b97f4a7c15U;

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_SUM(type)                                                                                               \
    BARGE_VECTORIZED static uint64_t sum_##type(const char *words, uint64_t first, size_t count) {                     \
        uint64_t sum = 0, place = first * place_factor;                                                                \
        for (size_t i = 0; i < count; i++) {                                                                           \
            type word;                                                                                                 \
            memcpy(&word, words + i * sizeof word, sizeof word);                                                       \
            sum += barge_mix(word + (place += place_factor));                                                          \
        }                                                                                                              \
        return sum;                                                                                                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_SUM(uint8_t)
DEFINE_SUM(uint32_t)
DEFINE_SUM(uint64_t)

uint64_t barge_checksum(const void *items, size_t item_bytes, uint64_t first, size_t count) {
    if (item_bytes < sizeof(uint64_t)) return (item_bytes == 1 ? sum_uint8_t : sum_uint32_t)(items, first, count);
    return sum_uint64_t(items, first * (item_bytes / 8), count * (item_bytes / 8));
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
    const barge_status status = barge_prefix_sum(context, column.count, &before, count);
    if (status != BARGE_OK) return status;
    const size_t items = piece_items(column.item_bytes);
#pragma omp parallel num_threads(barge_team(context, column.count)) reduction(+ : sum)
    {
        char *bytes = barge_allocate(context, barge_min(items, column.count), column.item_bytes);
#pragma omp for schedule(dynamic) nowait
        for (uint64_t piece = 0; piece < barge_divide_up(column.count, items); piece++)
            if (bytes)
                sum += barge_checksum(bytes, column.item_bytes, before + piece * items,
                                      (size_t)(fill_piece(piece, bytes, &column) - bytes) / column.item_bytes);
        barge_free(bytes);
    }
    *checksum = sum;
    return barge_reduce(context, checksum, 1, BARGE_UINT64, BARGE_SUM);
}

static void copy_bytes(uint64_t first, size_t count, void *items, const void *bytes) {
    memcpy(items, (const char *)bytes + first, count);
}

static barge_status write_column(barge_output *output, binary_column column) {
    const size_t items = piece_items(column.item_bytes);
    return barge_output_write(output, barge_divide_up(column.count, items),
                              barge_min(items, column.count) * column.item_bytes, fill_piece, &column);
}

static uint64_t checksum_of_header(const void *header, size_t bytes) {
    return barge_checksum(header, 8, 0, bytes / 8 - 1);
}

barge_status barge_binary_write(barge_output *output, void *header, size_t header_bytes, const binary_column *columns,
                                size_t column_count) {
    const uint64_t checksum = checksum_of_header(header, header_bytes);
    memcpy((char *)header + header_bytes - sizeof checksum, &checksum, sizeof checksum);
    output->must_reach_disk = true;
    barge_status status = write_column(
        output, (binary_column){barge_rank(output->context) == 0 ? header_bytes : 0, 1, copy_bytes, header});
    for (size_t i = 0; i < column_count && status == BARGE_OK; i++) status = write_column(output, columns[i]);
    return status;
}

bool barge_refuse_damaged(const byte_source *source, const char *advice) {
    if (!barge_source_check_unchanged(source)) return false;
    barge_fail(source->context, BARGE_ERROR_INPUT, "%s: it is damaged or cut short; %s", source->name, advice);
    return false;
}

bool barge_header_read(const byte_source *source, file_mark expected, const char *kind, const char *advice,
                       void *header, size_t header_bytes) {
    memset(header, 0, header_bytes);
    if (!barge_source_read_at(source, header, barge_min(header_bytes, source->size), 0)) return false;
    const file_mark *mark = header;
    uint64_t checksum;
    memcpy(&checksum, (char *)header + header_bytes - sizeof checksum, sizeof checksum);
    if (memcmp(mark->magic, expected.magic, sizeof mark->magic) != 0)
        barge_fail(source->context, BARGE_ERROR_INPUT, "%s: this is not %s, or its start is damaged; %s", source->name,
                   kind, advice);
    else if (mark->version > expected.version)
        barge_fail(source->context, BARGE_ERROR_INPUT,
                   "%s: it has format version %u, which is newer than this Barge; upgrade Barge, or %s", source->name,
                   mark->version, advice);
    else if (checksum != checksum_of_header(header, header_bytes) || mark->version != expected.version ||
             mark->flags & ~expected.flags)
        barge_refuse_damaged(source, advice);
    else
        return true;
    return false;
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
