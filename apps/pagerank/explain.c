/* The shares of the in-neighbours are sorted across the ranks together with those that belong to no vertex, so a hub's
 * in-edges never gather on one rank. */
#include "explain.h"

#include "ids/ids.h"
#include "sort/sort.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

enum { TELEPORTS, DANGLING, THE_REST, OTHER_ORIGINS };

static const char *const other_origins[OTHER_ORIGINS] = {
    [TELEPORTS] = "(teleports)", [DANGLING] = "(dangling vertices)", [THE_REST] = "(the rest)"};

void check_explain(barge_context *context, const cli_settings *settings) {
    if (!settings->explain) return;
    if (settings->queries || settings->iterations.given || settings->until.value == CLI_UNTIL_ORDER)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--explain needs the final scores of one ranking, so it does not go with --queries, --iterations "
                   "or --until order");
    if (settings->with.count > 0 || settings->sort.value)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--explain has a table of its own, so it does not go with --with or --sort vertex");
}

barge_status find_explained(const cli_job *job, uint64_t *id) {
    barge_context *context = job->run->context;
    const char *const *name = &job->run->settings.explain;
    vertex_search search = {.side = cli_shown_side(&job->run->settings), .skips_unknown = true};
    search_tally tally;
    barge_address vertex = {.rank = BARGE_NOWHERE};
    if (job->summary.bipartite && search.side == BARGE_BOTH_SIDES) {
        search.side = BARGE_TARGET_SIDE;
        BARGE_TRY(cli_job_search(job, "--explain", name, 1, search, &vertex, &tally));
        search.side = BARGE_SOURCE_SIDE;
    }
    const barge_address as_target = vertex;
    search.skips_unknown = as_target.rank != BARGE_NOWHERE;
    search.advice = "check its spelling";
    BARGE_TRY(cli_job_search(job, "--explain", name, 1, search, &vertex, &tally));
    if (vertex.rank == BARGE_NOWHERE)
        vertex = as_target;
    else if (as_target.rank != BARGE_NOWHERE)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--explain \"%s\" is both a source and a target; give --side", *name);
    if (vertex.rank == (uint32_t)barge_rank(context)) *id = barge_graph_ids(job->graph)[vertex.slot];
    return barge_broadcast(context, (int)vertex.rank, id, sizeof *id);
}

/* A pair's key puts the largest share first, since doubles that are not negative have the order of their bits. Its
 * lowest bit says that the value is one of the other origins, and not an id. */
static barge_pair pair_of(double share, bool is_other, uint64_t origin) {
    uint64_t bits;
    memcpy(&bits, &share, sizeof bits);
    return (barge_pair){.key = ~bits << 1 | is_other, .value = origin};
}

static bool is_other_origin(barge_pair pair) { return pair.key % 2 == 1; }

static double share_of(barge_pair pair) {
    const uint64_t bits = ~pair.key >> 1;
    double share;
    memcpy(&share, &bits, sizeof share);
    return share;
}

typedef struct share_row {
    barge_text origin;
    double share;
    char digits[BARGE_INTEGER_DIGITS];
} share_row;

static share_row row_of_other(size_t origin, double share) {
    return (share_row){.origin = {.bytes = other_origins[origin], .size = strlen(other_origins[origin])},
                       .share = share};
}

/* The last rank adds a row for the `rest`, unless that is 0. */
static barge_status write_shares(cli_job *job, const barge_pair *pairs, size_t count, uint64_t id, double rest,
                                 const char *done) {
    barge_context *context = job->run->context;
    BARGE_SCOPED uint64_t *ids = barge_allocate(context, count, sizeof *ids);
    BARGE_SCOPED share_row *rows = barge_allocate(context, count + 1, sizeof *rows);
    for (size_t i = 0; ids && i < count; i++) ids[i] = is_other_origin(pairs[i]) ? id : pairs[i].value;
    SCOPED_TEXTS barge_text_list names = {0};
    BARGE_TRY(barge_graph_captions(job->graph, ids, count, true, &names));
    for (size_t i = 0; i < count; i++) {
        share_row *row = &rows[i];
        *row = is_other_origin(pairs[i]) ? row_of_other(pairs[i].value, share_of(pairs[i]))
                                         : (share_row){.origin = names.items[i], .share = share_of(pairs[i])};
        if (row->origin.size > 0) continue;
        const char *end = barge_format_integer(row->digits, id_as_given(job->graph, pairs[i].value));
        row->origin = (barge_text){.bytes = row->digits, .size = (size_t)(end - row->digits)};
    }
    if (rest > 0 && barge_rank(context) == barge_ranks(context) - 1) rows[count++] = row_of_other(THE_REST, rest);
    const barge_column columns[] = {
        {.name = "from", .type = BARGE_COLUMN_TEXT, .values = &rows->origin, .stride = sizeof *rows},
        {.name = "share", .values = &rows->share, .stride = sizeof *rows}};
    return cli_job_write_rows(job, (row_table){.rows = count, .columns = columns, .column_count = 2}, done);
}

barge_status write_explanation(cli_job *job, const barge_pagerank_options *options, const double *scores, uint64_t id,
                               const char *done) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    const size_t slots = barge_graph_slots(job->graph);
    BARGE_SCOPED double *shares = barge_allocate(context, slots, sizeof *shares);
    BARGE_SCOPED barge_pair *pairs = barge_allocate(context, slots + OTHER_ORIGINS, sizeof *pairs);
    barge_explanation parts;
    BARGE_TRY(barge_pagerank_explain(job->graph, options, scores, id, shares, &parts));
    size_t count = 0;
    for (size_t slot = 0; slot < slots; slot++)
        if (shares[slot] > 0) pairs[count++] = pair_of(shares[slot], false, barge_graph_ids(job->graph)[slot]);
    if (barge_rank(context) == 0 && parts.teleported > 0) pairs[count++] = pair_of(parts.teleported, true, TELEPORTS);
    if (barge_rank(context) == 0 && parts.from_dangling > 0)
        pairs[count++] = pair_of(parts.from_dangling, true, DANGLING);

    enum { ROWS_LEFT_OUT, WRITTEN, SUMS };
    double sums[SUMS] = {[ROWS_LEFT_OUT] = (double)count};
    BARGE_TRY(barge_sort_across(context, &pairs, &count, cli_count_or(settings->top, UINT64_MAX)));
    sums[ROWS_LEFT_OUT] -= (double)count;
    for (size_t i = 0; i < count; i++) sums[WRITTEN] += share_of(pairs[i]);
    BARGE_TRY(barge_reduce(context, sums, SUMS, BARGE_DOUBLE, BARGE_SUM));
    cli_say(job->run, "The shares add up to the score of \"%s\", which is %.9g.", settings->explain,
            parts.total * (settings->score_scale.value ? (double)job->summary.vertices : 1));
    return write_shares(job, pairs, count, id, sums[ROWS_LEFT_OUT] > 0 ? parts.total - sums[WRITTEN] : 0, done);
}
