/* --queries: many seed sets, ranked in one run. */
#ifndef BARGE_PAGERANK_QUERIES_H
#define BARGE_PAGERANK_QUERIES_H

#include "cli/cli.h"

/* Refuses the options that do not go with --queries or --until order. */
void check_queries(barge_context *context, const cli_settings *settings);

/* Reads the queries, answers them on the job's graph, and writes the table. */
barge_status answer_queries(cli_job *job);

#endif
