/* What <barge/search.inc> calls in the library. */
#ifndef BARGE_DETAIL_SEARCH_RUN_H
#define BARGE_DETAIL_SEARCH_RUN_H

#include <barge/detail/engine.h>
#include <barge/search.h>

/* Runs `by_level`, which may be null, if all labels start equal; and otherwise `by_priority`. Checkpoints hold only the
 * labels: after resuming, the programs' start functions see a step number above 0, and must keep them. */
BARGE_API barge_status barge_search_run(barge_graph *graph, const char *name, const barge_program *by_level,
                                        const barge_program *by_priority, const barge_search_options *options,
                                        void *labels, barge_search_report *report);

#endif
