#include <cli/job.h>

#include <barge/exchange.h>

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

void cli_job_check(barge_context *context, const cli_settings *settings) {
    if (settings->operand_count == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "name a file, or - for standard input; see --help");
    if (settings->directed && settings->undirected)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --directed or --undirected, not both");
    if (settings->header && settings->no_header)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --header or --no-header, not both");
}

cli_sentence cli_job_account(const cli_job *job) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    cli_sentence account;
    snprintf(account.text, sizeof account.text, "%s, %s, %s, %s, %s", cli_counted(job->read.rows, "read", "read").text,
             cli_counted(job->read.filtered_rows, "filtered out", "filtered out").text,
             cli_counted(graph.dropped_loops, "self-loop dropped", "self-loops dropped").text,
             cli_counted(graph.collapsed_edges, "repeat collapsed", "repeats collapsed").text,
             cli_counted(graph.edges, "kept", "kept").text);
    return account;
}

static void describe_input(const cli_job *job) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    char edge[32], edges[33];
    snprintf(edge, sizeof edge, "%s%sdirected edge", graph.weighted ? "weighted " : "", graph.undirected ? "un" : "");
    snprintf(edges, sizeof edges, "%ss", edge);
    cli_say(job->run, "Read %s among %s (%s).", cli_counted(graph.edges, edge, edges).text,
            (graph.named ? cli_counted(graph.vertices, "named vertex", "named vertices")
                         : cli_counted(graph.vertices, "vertex", "vertices"))
                .text,
            job->read.description[0] ? job->read.description : "vertices only");
    if (job->read.rows != graph.edges) cli_say(job->run, "Rows: %s.", cli_job_account(job).text);
    if (job->read.notes[0]) cli_say(job->run, "%.*s", (int)strlen(job->read.notes) - 1, job->read.notes);
}

barge_status cli_job_read(const cli_run *run, cli_job *job, bool describes) {
    const cli_settings *settings = &run->settings;
    const barge_read_options options = {.format = (barge_format)settings->format.value,
                                        .source = settings->source,
                                        .target = settings->target,
                                        .weight = settings->weight,
                                        .direction = settings->undirected ? BARGE_UNDIRECTED
                                                     : settings->directed ? BARGE_DIRECTED
                                                                          : BARGE_AS_DECLARED,
                                        .unweighted = settings->unweighted,
                                        .reverse = settings->reverse,
                                        .header = settings->header      ? BARGE_HEADER
                                                  : settings->no_header ? BARGE_NO_HEADER
                                                                        : BARGE_HEADER_AUTO,
                                        .delimiter = settings->delimiter,
                                        .comment = settings->comment,
                                        .ids = (barge_ids)settings->ids.value,
                                        .where = settings->where.items,
                                        .where_count = settings->where.count,
                                        .vertices = settings->vertices,
                                        .label = settings->label,
                                        .repeats = settings->duplicates.value ? BARGE_KEEP_LARGEST : BARGE_KEEP_ALL,
                                        .drop_loops = settings->self_loops.value};
    *job = (cli_job){.run = run};
    const barge_status status =
        barge_graph_read(run->context, settings->operands, settings->operand_count, &options, &job->graph, &job->read);
    if (status == BARGE_OK && describes) describe_input(job);
    job->build_bytes = barge_context_traffic(run->context).bytes;
    job->phase_started = barge_seconds();
    return status;
}

void cli_job_solved(cli_job *job) {
    job->solve_bytes = barge_context_traffic(job->run->context).bytes - job->build_bytes;
    job->solve_seconds = barge_seconds() - job->phase_started;
    job->phase_started += job->solve_seconds;
}

barge_status cli_job_report(const cli_job *job) {
    const cli_run *run = job->run;
    if (!run->report) return BARGE_OK;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    enum { READ, BUILD, SOLVE, WRITE, TOTAL, MEMORY, THREADS, MAXIMA };
    const double now = barge_seconds();
    double most[MAXIMA] = {job->read.read_seconds,     job->read.build_seconds, job->solve_seconds,
                           now - job->phase_started,   now - run->started,      (double)usage.ru_maxrss * 1024,
                           barge_threads(run->context)};
    unsigned long long sums[] = {job->build_bytes, job->solve_bytes, barge_context_traffic(run->context).messages};
    barge_status status = barge_reduce(run->context, most, MAXIMA, BARGE_DOUBLE, BARGE_MAX);
    if (status == BARGE_OK) status = barge_reduce(run->context, sums, 3, BARGE_UINT64, BARGE_SUM);
    if (status != BARGE_OK) return status;

    static const char *const simd_names[] = {"", "plain", "avx2", "avx512"};
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    const int ranks = barge_ranks(run->context);
    char json[1024];
    snprintf(json, sizeof json,
             "{\"vertices\": %llu, \"edges\": %llu, \"arcs\": %llu,\n"
             " \"ranks\": %d, \"threads\": %.0f, \"device\": \"cpu\", \"simd\": \"%s\", \"transport\": \"%s\",\n"
             " \"partition\": {\"method\": \"%s\", \"cut_edges\": %llu, \"imbalance\": %.4f},\n"
             " \"iterations\": %llu, \"error_bound\": %.16e, \"converged\": %s,\n"
             " \"seconds\": {\"read\": %.6f, \"build\": %.6f, \"solve\": %.6f, \"write\": %.6f, \"total\": %.6f},\n"
             " \"exchange\": {\"build_bytes\": %llu, \"solve_bytes\": %llu, \"messages\": %llu},\n"
             " \"peak_memory_bytes\": %.0f}\n",
             (unsigned long long)graph.vertices, (unsigned long long)graph.edges, (unsigned long long)graph.arcs, ranks,
             most[THREADS], simd_names[barge_context_simd(run->context)], ranks > 1 ? "mpi" : "self", graph.method,
             (unsigned long long)(graph.undirected ? graph.cut_arcs / 2 : graph.cut_arcs), graph.imbalance,
             (unsigned long long)job->iterations, job->error_bound, job->converged ? "true" : "false", most[READ],
             most[BUILD], most[SOLVE], most[WRITE], most[TOTAL], sums[0], sums[1], sums[2], most[MEMORY]);
    status = barge_output_print(run->report, json);
    return status == BARGE_OK ? barge_output_commit(run->report) : status;
}
