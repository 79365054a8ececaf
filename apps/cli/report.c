/* The run report, as JSON. */
#include "runtime/runtime.h"

#include <cli/job.h>

#include <barge/detail/launch.h>
#include <barge/exchange.h>
#include <barge/gpu.h>

#include <ctype.h>
#include <stdio.h>
#include <sys/resource.h>

enum { RANK_BYTES = 384 };

static char *describe_rank(uint64_t piece BARGE_UNUSED, char *text, void *line) { return stpcpy(text, line); }

static barge_status list_ranks(const cli_job *job, long peak_kibibytes) {
    barge_context *context = job->run->context;
    barge_placement place = barge_context_placement(context);
    for (char *letter = place.host; *letter; letter++)
        if (!isgraph((unsigned char)*letter) || *letter == '"' || *letter == '\\') *letter = '?';
    char line[RANK_BYTES], of_gpu[64] = "";
    const barge_gpu_facts gpu = barge_gpu_describe(context);
    if (barge_has_gpu(context))
        snprintf(of_gpu, sizeof of_gpu, ", \"gpu\": %d, \"peak_gpu_bytes\": %llu", gpu.ordinal,
                 (unsigned long long)gpu.peak_bytes);
    snprintf(line, sizeof line,
             "  {\"rank\": %d, \"host\": \"%s\", \"threads\": %d, \"vertices\": %u, \"edges\": %llu, \"wait_seconds\": "
             "%.6f, \"peak_memory_bytes\": %ld%s}%s\n",
             barge_rank(context), place.host, barge_threads(context), barge_graph_slots(job->graph),
             (unsigned long long)barge_graph_load(job->graph), barge_context_traffic(context).waiting_seconds,
             1024 * peak_kibibytes, of_gpu, barge_rank(context) + 1 < barge_ranks(context) ? "," : "]}");
    return barge_output_write(job->run->report, 1, sizeof line, describe_rank, line);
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
    const barge_graph_summary graph = job->summary;
    const int ranks = barge_ranks(run->context);
    const char *transport = ranks == 1                                                           ? "self"
                            : barge_gpu_describe(run->context).transport == BARGE_TRANSPORT_NCCL ? "nccl"
                                                                                                 : "mpi";
    char json[1280];
    snprintf(json, sizeof json,
             "{\"vertices\": %llu, \"edges\": %llu, \"arcs\": %llu,\n"
             " \"ranks\": %d, \"threads\": %.0f, \"device\": \"%s\", \"simd\": \"%s\", \"transport\": \"%s\",\n"
             " \"partition\": {\"method\": \"%s\", \"cut_edges\": %llu, \"imbalance\": %.4f%s},\n"
             " \"iterations\": %llu, \"resumed_iterations\": %llu, \"error_bound\": %.16e, \"converged\": %s,\n"
             " \"seconds\": {\"read\": %.6f, \"build\": %.6f, \"solve\": %.6f, \"write\": %.6f, \"total\": %.6f},\n"
             " \"exchange\": {\"build_bytes\": %llu, \"solve_bytes\": %llu, \"messages\": %llu},\n"
             " \"peak_memory_bytes\": %.0f,\n \"per_rank\": [\n",
             (unsigned long long)graph.vertices, (unsigned long long)graph.edges, (unsigned long long)graph.arcs, ranks,
             most[THREADS], barge_has_gpu(run->context) ? "gpu" : "cpu", simd_names[barge_context_simd(run->context)],
             transport, graph.method, (unsigned long long)(graph.undirected ? graph.cut_arcs / 2 : graph.cut_arcs),
             graph.imbalance, job->more_of_partition, (unsigned long long)job->iterations,
             (unsigned long long)barge_checkpoint_resumed_steps(run->checkpoint), job->error_bound,
             job->converged ? "true" : "false", most[READ], most[BUILD], most[SOLVE], most[WRITE], most[TOTAL], sums[0],
             sums[1], sums[2], most[MEMORY]);
    status = barge_output_print(run->report, json);
    if (status == BARGE_OK) status = list_ranks(job, usage.ru_maxrss);
    return status == BARGE_OK ? barge_output_commit(run->report) : status;
}
