/* Turns a vertex program into a function. For a NAME of your choice, define
 *
 *     the types     NAME_state and NAME_message           the message without padding bytes, aligned to at most 8
 *     bool          NAME_start(NAME_state *, barge_vertex, barge_step *)                  true if active
 *     NAME_message  NAME_emit(const NAME_state *, barge_vertex)                           for active vertices
 *     NAME_message  NAME_identity(void)                                                   "no message"
 *     NAME_message  NAME_combine(NAME_message, NAME_message)                              associative, commutative
 *     bool          NAME_update(NAME_state *, NAME_message, barge_vertex, barge_step *)   true if active
 *     #define BARGE_PROGRAM NAME
 *
 * and, to change a message on its way along an edge (those of an unweighted graph weigh 1),
 *
 *     NAME_message  NAME_along(NAME_message, double weight, const void *parameters)
 *     #define BARGE_WEIGHTED
 *
 * each function marked BARGE_FN; then include this file. It defines
 *
 *     barge_status NAME_run(barge_graph *, const barge_program_options *, NAME_state *states, barge_program_report *)
 *
 * Collective. The caller owns `states`, one per slot; the options and the report may be null. Errors: ARGUMENT, MEMORY,
 * and the checkpoint's.
 * Cost: a dense step is a barge_sweep; a sparse step is a mailbox flush, and the first needs barge_graph_adjacency.
 * Memory: up to three messages and a byte per vertex.
 *
 * Compiled as CUDA, the program runs on the context's GPU, if it has one. `states` is still in the host's memory. */
#include <barge/program.h>

#define BARGE_USER(suffix) BARGE_JOIN(BARGE_PROGRAM, suffix)
#define BARGE_MESSAGE BARGE_USER(message)
#define BARGE_STATE BARGE_USER(state)

BARGE_FN bool BARGE_USER(is_something)(BARGE_MESSAGE message) {
    const BARGE_MESSAGE nothing = BARGE_USER(identity)();
#ifdef __CUDACC__ /* which has no memcmp */
    bool differs = false;
    for (size_t i = 0; i < sizeof message; i++) differs |= ((const char *)&message)[i] != ((const char *)&nothing)[i];
    return differs;
#else
    return memcmp((const char *)&message, (const char *)&nothing, sizeof message) != 0;
#endif
}

BARGE_FN BARGE_MESSAGE BARGE_USER(carry)(BARGE_MESSAGE message, double weight, const void *frame) {
#ifdef BARGE_WEIGHTED
    const void *parameters = ((const barge_program_frame *)frame)->parameters;
    return BARGE_USER(is_something)(message) ? BARGE_USER(along)(message, weight, parameters) : message;
#else
    (void)weight, (void)frame;
    return message;
#endif
}

#define BARGE_COMBINER BARGE_PROGRAM
#define BARGE_ALONG BARGE_USER(carry)
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

/* Starts or updates a span's vertices. In a sparse step, only the marked ones. */
BARGE_FN void BARGE_USER(advance)(barge_span span, const barge_program_frame *frame, barge_turn turn) {
    const bool starting = turn == BARGE_TURN_START, sparse = turn == BARGE_TURN_SPARSE;
    const uint32_t first = span.first_slot, end = first + (sparse ? (uint32_t)BARGE_SPAN_SLOTS : span.count);
    const uint64_t *__restrict ids = frame->ids;
    const uint32_t *__restrict out_degrees = frame->out_degrees;
    const BARGE_MESSAGE *__restrict combined = (const BARGE_MESSAGE *)span.combined;
    BARGE_STATE *__restrict states = (BARGE_STATE *)frame->states;
    BARGE_MESSAGE *__restrict messages = (BARGE_MESSAGE *)(starting || sparse ? frame->messages : frame->next_messages);
    BARGE_MESSAGE *__restrict inbox = (BARGE_MESSAGE *)frame->inbox;
    uint8_t *__restrict marks = frame->marks;
    const void *parameters = frame->parameters;
    barge_step step = frame->step;
    if (frame->follows) step.previous = barge_aggregates_of(span.before);
    uint64_t active_count = 0, active_edges = 0;
    for (size_t slot = first; (slot = sparse ? barge_next_marked(marks, (uint32_t)slot, end) : slot) < end; slot++) {
        const barge_vertex vertex = {ids[slot], (uint32_t)slot, out_degrees[slot], parameters};
        bool active = false;
        if (starting) {
            active = BARGE_USER(start)(&states[slot], vertex, &step);
        } else {
            const BARGE_MESSAGE arrived = sparse ? inbox[slot] : combined[slot - first];
            if (sparse) inbox[slot] = BARGE_USER(identity)();
            if (turn == BARGE_TURN_ALL_ACTIVE || (marks[slot] & BARGE_MARK_ACTIVE) || BARGE_USER(is_something)(arrived))
                active = BARGE_USER(update)(&states[slot], arrived, vertex, &step);
        }
        messages[slot] = active ? BARGE_USER(emit)(&states[slot], vertex) : BARGE_USER(identity)();
        marks[slot] = active;
        active_count += active;
        active_edges += active ? vertex.out_degree : 0;
    }
    for (int i = 0; i < BARGE_PROGRAM_SUMS; i++) span.totals->sum[i] = step.next.sum[i];
    for (int i = 0; i < BARGE_EXTREMES; i++) {
        span.totals->min[i] = step.next.min[i];
        span.totals->max[i] = step.next.max[i];
    }
    span.totals->sum[BARGE_TOTAL_ACTIVE] = (double)active_count;
    span.totals->sum[BARGE_TOTAL_ACTIVE_EDGES] = (double)active_edges;
}

BARGE_FN void BARGE_USER(start_span)(barge_span span, void *frame) {
    BARGE_USER(advance)(span, (const barge_program_frame *)frame, BARGE_TURN_START);
}

#ifdef __CUDACC__
BARGE_FN void BARGE_USER(update_slot)(barge_span span, void *frame) {
    BARGE_USER(advance)(span, (const barge_program_frame *)frame, BARGE_TURN_DENSE);
}
BARGE_PASS_KERNEL(BARGE_USER(start_on_gpu), BARGE_USER(start_span))
BARGE_PASS_KERNEL(BARGE_USER(update_on_gpu), BARGE_USER(update_slot))
#define BARGE_ON_GPU(name) BARGE_USER(name)
#else
#define BARGE_ON_GPU(name) NULL
#endif

static void BARGE_USER(start_all)(barge_span span, void *frame) { BARGE_USER(start_span)(span, frame); }

static void BARGE_USER(update_all)(barge_span span, void *frame) {
    /* Without a test per vertex, the compiler can move the update's invariants out of the loop. */
    if (memchr(((const barge_program_frame *)frame)->marks + span.first_slot, 0, span.count))
        BARGE_USER(advance)(span, (const barge_program_frame *)frame, BARGE_TURN_DENSE);
    else
        BARGE_USER(advance)(span, (const barge_program_frame *)frame, BARGE_TURN_ALL_ACTIVE);
}

static void BARGE_USER(update_marked)(barge_span span, void *frame) {
    BARGE_USER(advance)(span, (const barge_program_frame *)frame, BARGE_TURN_SPARSE);
}

static void BARGE_USER(clear_inbox)(barge_span span, void *frame) {
    BARGE_MESSAGE *inbox = (BARGE_MESSAGE *)((barge_program_frame *)frame)->inbox + span.first_slot;
    for (uint32_t i = 0; i < span.count; i++) inbox[i] = BARGE_USER(identity)();
}

static barge_status BARGE_USER(send_span)(barge_outbox *outbox, uint64_t item, void *user) {
    const barge_program_frame *frame = (const barge_program_frame *)user;
    const barge_adjacency adjacency = frame->adjacency;
    const uint32_t first = frame->listed_spans[item] * BARGE_SPAN_SLOTS, end = first + BARGE_SPAN_SLOTS;
    for (uint32_t slot = first; (slot = barge_next_marked(frame->marks, slot, end)) < end; slot++) {
        if (!(frame->marks[slot] & BARGE_MARK_ACTIVE)) continue;
        const BARGE_MESSAGE message = ((const BARGE_MESSAGE *)frame->messages)[slot];
        for (uint64_t edge = adjacency.starts[slot]; edge < adjacency.starts[slot + 1]; edge++) {
            const BARGE_MESSAGE carried = BARGE_USER(carry)(message, barge_edge_weight(&adjacency, edge), frame);
            const barge_status status =
                barge_send(outbox, barge_edge_target(&adjacency, edge).address, &carried, sizeof carried);
            if (status != BARGE_OK) return status;
        }
    }
    return BARGE_OK;
}

static barge_status BARGE_USER(receive)(barge_batch batch, void *user) {
    barge_program_frame *frame = (barge_program_frame *)user;
    BARGE_MESSAGE *inbox = (BARGE_MESSAGE *)frame->inbox;
    for (barge_record record; barge_batch_next(&batch, &record);) {
        inbox[record.slot] = BARGE_USER(combine)(inbox[record.slot], *(const BARGE_MESSAGE *)record.data);
        frame->marks[record.slot] |= BARGE_MARK_REACHED;
        barge_frame_list_span(frame, record.slot / BARGE_SPAN_SLOTS);
    }
    return BARGE_OK;
}

static inline barge_status BARGE_USER(run)(barge_graph *graph, const barge_program_options *options,
                                           BARGE_STATE *states, barge_program_report *report) {
    static const barge_program program = {
        BARGE_TEXT(BARGE_USER(run)),
        sizeof(BARGE_STATE),
        &BARGE_USER(combiner),
        {BARGE_USER(start_all), BARGE_ON_GPU(start_on_gpu), sizeof(barge_program_frame)},
        {BARGE_USER(update_all), BARGE_ON_GPU(update_on_gpu), sizeof(barge_program_frame)},
        BARGE_USER(clear_inbox),
        BARGE_USER(update_marked),
        BARGE_USER(send_span),
        BARGE_USER(receive)};
    return barge_program_run(graph, &program, options, states, report);
}

#undef BARGE_ON_GPU
#undef BARGE_MESSAGE
#undef BARGE_STATE
#undef BARGE_USER
#undef BARGE_WEIGHTED
#undef BARGE_PROGRAM
