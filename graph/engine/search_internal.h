#ifndef BARGE_SEARCH_INTERNAL_H
#define BARGE_SEARCH_INTERNAL_H

#include "layout/layout.h"

#include <barge/search.h>

typedef struct search_run {
    barge_graph *graph;
    const barge_search *search;
    barge_search_options options;
    barge_search_report report;
    barge_search_frame frame;
    barge_adjacency in_edges;
    size_t targets;
    int threads;
    barge_searcher *searchers; /* per thread; those that start reached are in `taken` */
    barge_mailbox *mailbox;    /* null on one rank */
} search_run;

/* Level by level, from vertices that all have `label`. */
barge_status barge_search_levels(search_run *run, uint64_t label);

/* In order of label, more or less. */
barge_status barge_search_buckets(search_run *run);

/* Opens the mailbox, if there are other ranks. */
barge_status barge_search_connect(search_run *run, size_t record_size, barge_handler_fn *handler, void *user);

/* Sends the searchers' ghosts to their owners, with their labels unless `record_size` is 0. */
barge_status barge_search_send_ghosts(search_run *run, size_t record_size);

/* Counts a step, and saves the labels if that is due. */
barge_status barge_search_end_step(search_run *run);

static inline bool may_go_on(const search_run *run) {
    return run->options.max_steps == 0 || run->report.steps < run->options.max_steps;
}

static inline void *label_of(const search_run *run, uint32_t target) {
    return (char *)run->frame.labels + target * run->search->label_size;
}

#endif
