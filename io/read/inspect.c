/* Deals the parts of a graph to the ranks, which work out their layouts side by side and then tell each other. So no
 * rank has to open them all. It is only ever a shortcut: whatever is unusual is left for rank 0 to look at in its turn,
 * and so the outcome, and any message, is the same on any number of ranks. */
#include "graph_reader.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* What a rank has found out about one part. */
typedef struct finding {
    bool is_usable;
    table_layout layout;
} finding;

static bool inspect(file_reader *reader) {
    if (!barge_reader_sees_same(reader) || !barge_reader_inspect(reader, ROLE_EDGES)) return false;
    const table_layout *layout = &reader->layout;
    if (layout->format != BARGE_FORMAT_PARQUET)
        return barge_format_signs(layout->format)->text && layout->names_bytes == 0;
    barge_parquet_inspect(reader);
    return true;
}

/* Rank 0's view of each path is the one that counts. */
static barge_status share_stamps(barge_context *context, file_reader *readers, size_t count) {
    BARGE_SCOPED uint64_t *stamps = barge_allocate(context, count, sizeof *stamps);
    for (size_t i = 0; stamps && barge_rank(context) == 0 && i < count; i++)
        stamps[i] = barge_source_stamp(readers[i].path);
    BARGE_TRY(barge_broadcast(context, 0, stamps, count * sizeof *stamps));
    for (size_t i = 0; stamps && i < count; i++) readers[i].stamp = stamps[i];
    return BARGE_OK;
}

barge_status barge_inspect_parts(barge_context *context, file_reader *readers, size_t count, size_t first_turn) {
    const size_t rank = (size_t)barge_rank(context), ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED finding *own = barge_allocate_zeroed(context, count / ranks + 1, sizeof *own);
    BARGE_TRY(share_stamps(context, readers, count));
    size_t own_count = 0;
    for (size_t i = 0; own && i < count && !barge_failed(context); i++) {
        if ((first_turn + i) % ranks != rank) continue;
        own[own_count].is_usable = inspect(&readers[i]);
        own[own_count++].layout = readers[i].layout;
    }
    BARGE_SCOPED void *gathered = NULL;
    const barge_status status = barge_allgather(context, own, own_count * sizeof *own, &gathered, NULL);
    if (status == BARGE_ERROR_INPUT) return BARGE_OK; /* rank 0 will come to that part, unless an earlier one is bad */
    BARGE_TRY(status);

    const finding *next = gathered;
    for (size_t from = 0; from < ranks; from++) {
        for (size_t i = (from + ranks - first_turn % ranks) % ranks; i < count; i += ranks, next++) {
            readers[i].is_inspected = next->is_usable;
            readers[i].layout = next->layout;
        }
    }
    return BARGE_OK;
}
