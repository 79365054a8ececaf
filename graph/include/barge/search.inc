/** \file
 * Turns a search into a vertex program. Every vertex ends with the smallest label that it started with or that can
 * reach it. For a NAME of your choice, define
 *
 *     the type    NAME_label                                 a number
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
 * Collective. The caller owns `labels`, one per slot; the options and the report may be null. Errors: those of any
 * program. Cost: each edge is followed little more than once. On the CPU it needs BARGE_OUT_ROWS, and BARGE_IN_ROWS too
 * if it has no weights or ignores direction. */
#include <barge/detail/search_run.h>

#define BARGE_GIVEN(suffix) BARGE_JOIN(BARGE_SEARCH, suffix)
#define BARGE_LABEL BARGE_GIVEN(label)
#ifdef BARGE_WEIGHTED
#define BARGE_SEARCH_IS_WEIGHTED
#endif

/* The general case: the lowest labels go first. */
typedef BARGE_LABEL BARGE_GIVEN(by_priority_state), BARGE_GIVEN(by_priority_message);
BARGE_FN BARGE_LABEL BARGE_GIVEN(by_priority_identity)(void) { return BARGE_GIVEN(unreached)(); }
BARGE_FN BARGE_LABEL BARGE_GIVEN(by_priority_combine)(BARGE_LABEL a, BARGE_LABEL b) { return b < a ? b : a; }
BARGE_FN double BARGE_GIVEN(by_priority_priority)(BARGE_LABEL label) { return (double)label; }

BARGE_FN bool BARGE_GIVEN(by_priority_start)(BARGE_LABEL *label, barge_vertex vertex, barge_step *step) {
    if (step->number == 0) *label = BARGE_GIVEN(start)(vertex);
    return *label < BARGE_GIVEN(unreached)();
}

BARGE_FN BARGE_LABEL BARGE_GIVEN(by_priority_emit)(const BARGE_LABEL *label, barge_vertex vertex BARGE_UNUSED) {
    return *label;
}

BARGE_FN BARGE_LABEL BARGE_GIVEN(by_priority_along)(BARGE_LABEL label, double weight, const void *parameters) {
#ifndef BARGE_SEARCH_IS_WEIGHTED
    weight = 1;
#endif
    return BARGE_GIVEN(along)(label, weight, parameters);
}

BARGE_FN bool BARGE_GIVEN(by_priority_update)(BARGE_LABEL *label, BARGE_LABEL offered, barge_vertex vertex BARGE_UNUSED,
                                              barge_step *step BARGE_UNUSED) {
    if (!(offered < *label)) return false;
    *label = offered;
    return true;
}

#define BARGE_PROGRAM BARGE_GIVEN(by_priority)
#define BARGE_PRIORITIZED
#define BARGE_INBOX_IS_STATE
#ifndef BARGE_WEIGHTED
#define BARGE_WEIGHTED
#endif
#include <barge/program.inc>

#ifndef BARGE_SEARCH_IS_WEIGHTED
/* From equal labels over equal edges, the first label that reaches a vertex is the best. */
typedef BARGE_LABEL BARGE_GIVEN(by_level_state), BARGE_GIVEN(by_level_message);
BARGE_FN BARGE_LABEL BARGE_GIVEN(by_level_identity)(void) { return BARGE_GIVEN(unreached)(); }
BARGE_FN BARGE_LABEL BARGE_GIVEN(by_level_combine)(BARGE_LABEL a, BARGE_LABEL b) { return b < a ? b : a; }

BARGE_FN bool BARGE_GIVEN(by_level_start)(BARGE_LABEL *label, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    *label = BARGE_GIVEN(start)(vertex);
    return *label < BARGE_GIVEN(unreached)();
}

BARGE_FN BARGE_LABEL BARGE_GIVEN(by_level_emit)(const BARGE_LABEL *label, barge_vertex vertex) {
    return BARGE_GIVEN(along)(*label, 1, vertex.parameters);
}

BARGE_FN bool BARGE_GIVEN(by_level_update)(BARGE_LABEL *label, BARGE_LABEL offered, barge_vertex vertex BARGE_UNUSED,
                                           barge_step *step BARGE_UNUSED) {
    if (!(offered < BARGE_GIVEN(unreached)())) return false;
    *label = offered;
    return true;
}

BARGE_FN bool BARGE_GIVEN(by_level_is_settled)(const BARGE_LABEL *label, BARGE_LABEL so_far) {
    return *label < BARGE_GIVEN(unreached)() || so_far < BARGE_GIVEN(unreached)();
}

#define BARGE_PROGRAM BARGE_GIVEN(by_level)
#define BARGE_SETTLES
#define BARGE_CPU_ONLY
#include <barge/program.inc>
#endif

static inline barge_status BARGE_GIVEN(run)(barge_graph *graph, const barge_search_options *options,
                                            BARGE_LABEL *labels, barge_search_report *report) {
    const char *name = BARGE_TEXT(BARGE_GIVEN(run));
    const barge_program by_priority = BARGE_GIVEN(by_priority_loops)();
#ifdef BARGE_SEARCH_IS_WEIGHTED
    return barge_search_run(graph, name, NULL, &by_priority, options, labels, report);
#else
    const barge_program by_level = BARGE_GIVEN(by_level_loops)();
    return barge_search_run(graph, name, &by_level, &by_priority, options, labels, report);
#endif
}

#undef BARGE_SEARCH_IS_WEIGHTED
#undef BARGE_LABEL
#undef BARGE_GIVEN
#undef BARGE_SEARCH
