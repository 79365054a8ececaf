/** \file
 * Searches are the vertex programs that spread the smallest label, such as a distance; <barge/search.inc> makes one. */
#ifndef BARGE_SEARCH_H
#define BARGE_SEARCH_H

#include <barge/program.h>

/** Zero means the default in every field. The same on all ranks. */
typedef struct barge_search_options {
    const void *parameters;
    bool ignores_direction;
    uint64_t max_steps;           /**< without weights, and from equal labels, a step is one edge further */
    barge_checkpoint *checkpoint; /**< as for any program */
    size_t parameter_bytes;       /**< likewise */
} barge_search_options;

/** That of any program. */
typedef barge_program_report barge_search_report;

#endif
