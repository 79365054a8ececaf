/* A hash of a graph that no partition or layout changes. */
#include "util/util.h"

#include "sweep.h"

#include <barge/checkpoint.h>

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>
#include <barge/sweep.h>

static inline uint64_t hash_with(uint64_t hash, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return barge_mix(hash + bits);
}

typedef uint64_t print_message;
static inline print_message print_identity(void) { return 0; }
static inline print_message print_combine(print_message a, print_message b) { return a + b; }
#define BARGE_COMBINER print
#define BARGE_ALONG(value, weight, user) ((void)(user), hash_with(value, weight))
#include <barge/combiner.inc>

typedef struct printing {
    const uint64_t *of_vertices;
    _Atomic uint64_t sum;
} printing;

static void add_span(barge_span span, void *user) {
    printing *work = user;
    uint64_t sum = 0;
    for (uint32_t i = 0; i < span.count; i++)
        sum += barge_mix(work->of_vertices[span.first_slot + i] + barge_mix(((const uint64_t *)span.combined)[i] + 1));
    work->sum += sum;
}

barge_status barge_graph_fingerprint(barge_graph *graph, uint64_t *fingerprint) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const barge_text *names = barge_graph_names(graph);
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED uint64_t *of_vertices = barge_allocate(context, slots, sizeof *of_vertices);
    barge_sweeper *sweeper = NULL;
    BARGE_TRY(barge_sweeper_create(graph, &print_combiner, &sweeper));
    for (uint32_t slot = 0; slot < slots; slot++)
        of_vertices[slot] = barge_mix(barge_graph_ids(graph)[slot] + 1) + (names ? barge_text_hash(names[slot]) : 0);
    printing work = {.of_vertices = of_vertices};
    const barge_status status = barge_sweep(sweeper, of_vertices, add_span, &work, NULL);
    barge_sweeper_destroy(sweeper);
    if (status != BARGE_OK) return status;
    if (fingerprint) *fingerprint = work.sum;
    return barge_reduce(context, fingerprint, 1, BARGE_UINT64, BARGE_SUM);
}
