/* Turns a search into a function. Every vertex ends with the smallest label that it started with or that can reach it.
 * For a NAME of your choice, define
 *
 *     the type    NAME_label                                 a number of 4 or 8 bytes
 *     NAME_label  NAME_unreached(void)                       larger than any other
 *     NAME_label  NAME_start(barge_vertex)
 *     NAME_label  NAME_along(NAME_label, double weight, const void *parameters)
 *     #define BARGE_SEARCH NAME
 *     #define BARGE_WEIGHTED                                 unless all edges are to weigh 1
 *
 * each function marked BARGE_FN; then include this file. NAME_along must never give less than its label, nor less for
 * a larger one. The file defines
 *
 *     barge_status NAME_run(barge_graph *, const barge_search_options *, NAME_label *labels, barge_search_report *)
 *
 * Collective. The caller owns `labels`, one per slot; the options and the report may be null. Errors: ARGUMENT, MEMORY,
 * and the checkpoint's. Cost: each edge is followed little more than once, and a step is a mailbox flush. It needs
 * BARGE_OUT_ROWS, and BARGE_IN_ROWS too if it has no weights or ignores direction. */
#include <barge/search.h>

#define BARGE_USER(suffix) BARGE_JOIN(BARGE_SEARCH, suffix)
#define BARGE_LABEL BARGE_USER(label)
#ifdef BARGE_WEIGHTED
#define BARGE_IS_WEIGHTED true
#else
#define BARGE_IS_WEIGHTED false
#endif

static void BARGE_USER(start_all)(const barge_search_frame *frame, uint32_t first, uint32_t end, barge_pile *reached) {
    BARGE_LABEL *__restrict labels = (BARGE_LABEL *)frame->labels;
    const uint64_t *__restrict ids = frame->sides[0].ids;
    const uint32_t *__restrict out_degrees = frame->out_degrees;
    const size_t own_end = end < frame->slots ? end : frame->slots;
    const void *parameters = frame->parameters;
    int any = 0;
    for (size_t slot = first; slot < own_end; slot++) {
        const barge_vertex vertex = {ids[slot], (uint32_t)slot, out_degrees[slot], parameters};
        labels[slot] = BARGE_USER(start)(vertex);
        any |= labels[slot] < BARGE_USER(unreached)();
    }
    for (size_t slot = first; any && slot < own_end; slot++)
        if (labels[slot] < BARGE_USER(unreached)()) barge_pile_add(frame->context, reached, (uint32_t)slot);
    for (size_t ghost = first > own_end ? first : own_end; ghost < end; ghost++)
        labels[ghost] = BARGE_USER(unreached)();
}

static double BARGE_USER(distance)(const void *label) {
    return *(const BARGE_LABEL *)label < BARGE_USER(unreached)() ? (double)*(const BARGE_LABEL *)label
                                                                 : __builtin_inf();
}

static void BARGE_USER(step)(void *label, const void *parameters) {
    *(BARGE_LABEL *)label = BARGE_USER(along)(*(BARGE_LABEL *)label, 1, parameters);
}

static inline __attribute__((always_inline)) void BARGE_USER(offer)(const barge_search_frame *frame,
                                                                    barge_searcher *own, uint32_t target,
                                                                    BARGE_LABEL offered, bool is_shared) {
    BARGE_LABEL *label = (BARGE_LABEL *)frame->labels + target, known;
    __atomic_load(label, &known, __ATOMIC_RELAXED);
    while (is_shared && offered < known &&
           !__atomic_compare_exchange(label, &known, &offered, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        continue;
    if (!(offered < known)) return;
    if (!is_shared) *label = offered;
    barge_search_queue(frame, own, target, (double)offered);
}

static inline __attribute__((always_inline)) void BARGE_USER(follow_row)(const barge_search_frame *frame,
                                                                         barge_searcher *own,
                                                                         const barge_adjacency *side, uint32_t slot,
                                                                         bool is_shared) {
    enum { LOOK_AHEAD = 24 };
    const BARGE_LABEL *labels = (const BARGE_LABEL *)frame->labels;
    const uint32_t *targets = side->targets;
    const double *weights = BARGE_IS_WEIGHTED ? side->weights : NULL;
    const uint64_t first = side->starts[slot], end = side->starts[slot + 1];
    BARGE_LABEL label;
    __atomic_load(&labels[slot], &label, __ATOMIC_RELAXED);
    *(frame->marks[slot].was_followed ? &own->repeated_edges : &own->fresh_edges) += end - first;
    for (uint64_t edge = first; edge < end; edge++) {
        if (edge + LOOK_AHEAD < end) __builtin_prefetch(&labels[targets[edge + LOOK_AHEAD]]);
        BARGE_USER(offer)
        (frame, own, targets[edge], BARGE_USER(along)(label, weights ? weights[edge] : 1, frame->parameters),
         is_shared);
    }
}

/* Asks in turn for a later vertex's place in the rows, a nearer one's row, and the next one's neighbours. */
static inline __attribute__((always_inline)) void BARGE_USER(look_ahead)(const barge_search_frame *frame,
                                                                         const uint32_t *next, size_t count) {
    const barge_adjacency *side = &frame->sides[0];
    if (count > 12 && next[12] < frame->slots) {
        __builtin_prefetch(&side->starts[next[12]]);
        __builtin_prefetch(&frame->marks[next[12]]);
    }
    if (count > 6 && next[6] < frame->slots) {
        const uint64_t first = side->starts[next[6]];
        __builtin_prefetch((const BARGE_LABEL *)frame->labels + next[6]);
        __builtin_prefetch(side->targets + first);
        if (side->weights) __builtin_prefetch(side->weights + first);
        for (uint64_t edge = first + 8; !frame->has_locality && side->weights && frame->marks[next[6]].is_queued &&
                                        edge < side->starts[next[6] + 1] && edge < first + 24;
             edge += 8)
            __builtin_prefetch(side->weights + edge);
    }
    if (!frame->has_locality && count > 2 && next[2] < frame->slots && frame->marks[next[2]].is_queued)
        for (uint64_t first = side->starts[next[2]], edge = first;
             edge < side->starts[next[2] + 1] && edge < first + 24; edge++)
            __builtin_prefetch((const BARGE_LABEL *)frame->labels + side->targets[edge]);
}

static inline __attribute__((always_inline)) void BARGE_USER(follow_all)(const barge_search_frame frame,
                                                                         barge_searcher *own, const uint32_t *targets,
                                                                         size_t count, bool is_shared) {
    for (size_t i = 0; i < count; i++) {
        BARGE_USER(look_ahead)(&frame, targets + i, count - i);
        barge_search_marks *marks = &frame.marks[targets[i]];
        if (!__atomic_load_n(&marks->is_queued, __ATOMIC_RELAXED) ||
            (is_shared && !__atomic_exchange_n(&marks->is_queued, 0, __ATOMIC_ACQ_REL)))
            continue;
        if (!is_shared) marks->is_queued = 0;
        if (targets[i] >= frame.slots) {
            barge_pile_add(frame.context, &own->ghosts, targets[i]);
            continue;
        }
        for (int side = 0; side < frame.side_count; side++)
            BARGE_USER(follow_row)(&frame, own, &frame.sides[side], targets[i], is_shared);
        marks->was_followed = 1;
    }
}

static void BARGE_USER(follow)(const barge_search_frame *frame, barge_searcher *own, const uint32_t *targets,
                               size_t count, bool is_shared) {
    if (is_shared)
        BARGE_USER(follow_all)(*frame, own, targets, count, true);
    else
        BARGE_USER(follow_all)(*frame, own, targets, count, false);
}

static void BARGE_USER(receive)(const barge_search_frame *frame, barge_searcher *own, barge_batch batch) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        BARGE_USER(offer)(frame, own, record.slot, *(const BARGE_LABEL *)record.data, false);
}

static inline barge_status BARGE_USER(run)(barge_graph *graph, const barge_search_options *options, BARGE_LABEL *labels,
                                           barge_search_report *report) {
    static const barge_search search = {BARGE_TEXT(BARGE_USER(run)), sizeof(BARGE_LABEL),  BARGE_IS_WEIGHTED,
                                        BARGE_USER(start_all),       BARGE_USER(distance), BARGE_USER(step),
                                        BARGE_USER(follow),          BARGE_USER(receive)};
    return barge_search_run(graph, &search, options, labels, report);
}

#undef BARGE_IS_WEIGHTED
#undef BARGE_LABEL
#undef BARGE_USER
#undef BARGE_WEIGHTED
#undef BARGE_SEARCH
