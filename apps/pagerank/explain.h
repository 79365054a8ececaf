/* --explain: a table of where one vertex's score comes from. */
#ifndef BARGE_PAGERANK_EXPLAIN_H
#define BARGE_PAGERANK_EXPLAIN_H

#include "cli/cli.h"

#include <barge/pagerank.h>

void check_explain(barge_context *context, const cli_settings *settings);

/* Tells all ranks the id of the vertex to explain. */
barge_status find_explained(const cli_job *job, uint64_t *id);

/* Writes the table, and ends the job as cli_job_write does. */
barge_status write_explanation(cli_job *job, const barge_pagerank_options *options, const double *scores, uint64_t id,
                               const char *done);

#endif
