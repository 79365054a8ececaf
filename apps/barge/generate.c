#include "commands.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "models.h"

#include <barge/detail/numbers.h>

enum {
    DEFAULT_SCALE = 16,
    DEFAULT_SEED = 1,
    PIECE_EDGES = 2 * MOST_ITEM_EDGES,
    EDGE_BYTES = 2 * BARGE_INTEGER_DIGITS + 2
};

typedef struct generator {
    barge_context *context;
    const graph_model *model;
    model_size size;
    uint64_t items, piece_items;
    uint64_t first_piece; /* this rank's */
} generator;

static char *format_edges(uint64_t piece, char *text, void *user) {
    const generator *work = user;
    const uint64_t first = (work->first_piece + piece) * work->piece_items;
    barge_edge edges[MOST_ITEM_EDGES];
    for (uint64_t item = first; item < barge_min(first + work->piece_items, work->items); item++) {
        for (size_t i = 0, count = work->model->make_item(&work->size, item, edges); i < count; i++) {
            text = barge_format_integer(text, edges[i].source);
            *text++ = ' ';
            text = barge_format_integer(text, edges[i].target);
            *text++ = '\n';
        }
    }
    return text;
}

/* The ranks share the making of each row group. */
enum { GROUP_PIECES = PARQUET_GROUP_ROWS / PIECE_EDGES };

static void fill_row_group(uint64_t group, parquet_rows *rows, void *user) {
    const generator *work = user;
    const uint64_t group_items = GROUP_PIECES * work->piece_items, first = group * group_items;
    const barge_range own = barge_range_even(barge_min(group_items, work->items - first),
                                             (uint64_t)barge_rank(work->context), (uint64_t)barge_ranks(work->context));
    barge_edge *edges = barge_allocate(work->context, PARQUET_GROUP_ROWS, sizeof *edges);
    rows->cells = (uint64_t *)edges;
    for (uint64_t item = own.first; edges && item < own.end; item++)
        rows->count += work->model->make_item(&work->size, first + item, edges + rows->count);
}

static void check(barge_context *context, const cli_settings *settings) {
    const graph_model *model = settings->operand_count == 1 ? model_named(settings->operands[0]) : NULL;
    if (!model)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "name one model: kron, uniform, grid or citation");
    else if (settings->edge_factor.given && model->default_edge_factor == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "a %s has no --edge-factor", model->name);
}

static barge_status generate(const cli_run *run) {
    const cli_settings *settings = &run->settings;
    generator work = {.context = run->context, .model = model_named(settings->operands[0])};
    work.size = (model_size){.scale = (unsigned)cli_count_or(settings->scale, DEFAULT_SCALE),
                             .edge_factor = cli_count_or(settings->edge_factor, work.model->default_edge_factor),
                             .seed = cli_count_or(settings->seed, DEFAULT_SEED)};
    work.items = model_items(work.model, &work.size);
    work.piece_items = PIECE_EDGES / model_most_item_edges(work.model, &work.size);
    const uint64_t pieces = barge_divide_up(work.items, work.piece_items);
    const uint64_t rank = (uint64_t)barge_rank(run->context), ranks = (uint64_t)barge_ranks(run->context);
    work.first_piece = barge_share_start(pieces, rank, ranks);

    const uint64_t own_pieces = barge_share_start(pieces, rank + 1, ranks) - work.first_piece;
    static const parquet_column ends[] = {{.name = "source", .type = BARGE_ARRAY_INT64},
                                          {.name = "target", .type = BARGE_ARRAY_INT64}};
    if (barge_output_names_parquet(run->output))
        BARGE_TRY(
            barge_parquet_write(run->output, ends, 2, barge_divide_up(pieces, GROUP_PIECES), fill_row_group, &work));
    else
        BARGE_TRY(barge_output_write(run->output, own_pieces, (size_t)PIECE_EDGES * EDGE_BYTES, format_edges, &work));
    BARGE_TRY(barge_output_commit(run->output));
    cli_say(run, "Wrote a %s graph on %s, with seed %llu, in %.3g s.", work.model->name,
            cli_counted((uint64_t)1 << work.size.scale, "id", "ids").text, (unsigned long long)work.size.seed,
            barge_seconds() - run->started);
    return BARGE_OK;
}

const cli_command generate_command = {
    .name = "generate",
    .known_as = "gen|random|rmat",
    .examples = {{.purpose = "A graph like a social network, with 65,536 ids", .arguments = "kron -o kron.txt"},
                 {.purpose = "One like a road map, with 4,096", .arguments = "grid --scale 12 -o grid.txt"}},
    .usage = "MODEL [OPTIONS]",
    .summary = "write a random graph as an edge list",
    .description = "The graph is the same with any number of processes and threads. Models:\n"
                   "  kron        power-law degrees, with Graph500's parameters and scrambled ids\n"
                   "  uniform     both ends of each edge chosen evenly\n"
                   "  grid        a lattice without a third of its streets, each listed both ways\n"
                   "  citation    acyclic, mostly citing recent papers, with scrambled ids",
    .content = CONTENT_TEXT | CONTENT_EDGES,
    .groups = CLI_ALWAYS | CLI_GENERATE,
    .check = check,
    .run = generate};
