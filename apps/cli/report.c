/* The run report, as JSON. */
#include "runtime/runtime.h"
#include "util/util.h"

#include "base/base.h"
#include "job.h"

#include <barge/detail/launch.h>
#include <barge/exchange.h>
#include <barge/gpu.h>

#include <ctype.h>
#include <inttypes.h>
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

static const char *transport_name(barge_context *context) {
    if (barge_ranks(context) == 1) return "self";
    return barge_gpu_describe(context).transport == BARGE_TRANSPORT_NCCL ? "nccl" : "mpi";
}

typedef struct json_part {
    char text[768];
} json_part;

static json_part describe_busiest(const barge_usage most[PHASES]) {
    static const char *const phase_names[PHASES] = {"start", "read", "build", "solve", "write"};
    json_part part = {" \"busiest_rank\": {\n"};
    for (barge_phase phase = 0; phase < PHASES; phase++)
        BARGE_APPEND(part.text,
                     "  \"%s\": {\"peers\": %" PRIu64 ", \"messages\": %" PRIu64 ", \"bytes\": %" PRIu64
                     ", \"file_opens\": %" PRIu64 "}%s,\n",
                     phase_names[phase], most[phase].peers, most[phase].messages, most[phase].bytes, most[phase].opens,
                     phase + 1 < PHASES ? "" : "}");
    return part;
}

barge_status cli_job_report(const cli_job *job) {
    const cli_run *run = job->run;
    if (!run->report) return BARGE_OK;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    enum { READ, BUILD, SOLVE, WRITE, TOTAL, MEMORY, THREADS, MAXIMA };
    enum { BUILD_BYTES, SOLVE_BYTES, WRITE_BYTES, MESSAGES, SUMS };
    const double now = barge_seconds();
    double most[MAXIMA] = {[READ] = job->read.read_seconds,        [BUILD] = job->read.build_seconds,
                           [SOLVE] = job->solve_seconds,           [WRITE] = now - job->phase_started,
                           [TOTAL] = now - run->started,           [MEMORY] = (double)usage.ru_maxrss * 1024,
                           [THREADS] = barge_threads(run->context)};
    enum { COUNTS_OF_USAGE = 4 };
    _Static_assert(sizeof(barge_usage) == COUNTS_OF_USAGE * sizeof(uint64_t), "it is reduced as an array");
    barge_usage used[PHASES];
    uint64_t sums[SUMS] = {0};
    for (barge_phase phase = 0; phase < PHASES; phase++) {
        used[phase] = barge_context_usage(run->context, phase);
        sums[MESSAGES] += used[phase].messages;
        if (phase <= PHASE_BUILD) sums[BUILD_BYTES] += used[phase].bytes;
    }
    sums[SOLVE_BYTES] = used[PHASE_SOLVE].bytes;
    sums[WRITE_BYTES] = used[PHASE_WRITE].bytes;
    BARGE_TRY(barge_reduce(run->context, used, (size_t)PHASES * COUNTS_OF_USAGE, BARGE_UINT64, BARGE_MAX));
    BARGE_TRY(barge_reduce(run->context, most, MAXIMA, BARGE_DOUBLE, BARGE_MAX));
    BARGE_TRY(barge_reduce(run->context, sums, SUMS, BARGE_UINT64, BARGE_SUM));

    static const char *const simd_names[] = {"", "plain", "avx2", "avx512"};
    const barge_graph_summary graph = job->summary;
    char json[2048] = "";
    BARGE_APPEND(json, "{\"vertices\": %" PRIu64 ", \"edges\": %" PRIu64 ", \"arcs\": %" PRIu64 ",\n", graph.vertices,
                 graph.edges, graph.arcs);
    BARGE_APPEND(json,
                 " \"ranks\": %d, \"threads\": %.0f, \"device\": \"%s\", \"simd\": \"%s\", \"transport\": \"%s\",\n",
                 barge_ranks(run->context), most[THREADS], barge_has_gpu(run->context) ? "gpu" : "cpu",
                 simd_names[barge_context_simd(run->context)], transport_name(run->context));
    BARGE_APPEND(json, " \"partition\": {\"method\": \"%s\", \"cut_edges\": %" PRIu64 ", \"imbalance\": %.4f%s},\n",
                 graph.method, graph.undirected ? graph.cut_arcs / 2 : graph.cut_arcs, graph.imbalance,
                 job->more_of_partition);
    BARGE_APPEND(json, " \"iterations\": %" PRIu64 ", \"resumed_iterations\": %" PRIu64 ",", job->iterations,
                 barge_checkpoint_resumed_steps(run->checkpoint));
    BARGE_APPEND(json, " \"error_bound\": %.16e, \"proved\": %s, \"converged\": %s,\n", job->error_bound,
                 job->is_estimate ? "false" : "true", job->converged ? "true" : "false");
    BARGE_APPEND(
        json, " \"seconds\": {\"read\": %.6f, \"build\": %.6f, \"solve\": %.6f, \"write\": %.6f, \"total\": %.6f},\n",
        most[READ], most[BUILD], most[SOLVE], most[WRITE], most[TOTAL]);
    BARGE_APPEND(json,
                 " \"exchange\": {\"build_bytes\": %" PRIu64 ", \"solve_bytes\": %" PRIu64 ", \"write_bytes\": %" PRIu64
                 ", \"messages\": %" PRIu64 "},\n",
                 sums[BUILD_BYTES], sums[SOLVE_BYTES], sums[WRITE_BYTES], sums[MESSAGES]);
    BARGE_APPEND(json, "%s", describe_busiest(used).text);
    BARGE_APPEND(json, " \"peak_memory_bytes\": %.0f,\n \"per_rank\": [\n", most[MEMORY]);
    BARGE_TRY(barge_output_print(run->report, json));
    BARGE_TRY(list_ranks(job, usage.ru_maxrss));
    return barge_output_commit(run->report);
}
