/* Reduces a graph of any size to the few numbers that the report's charts need: a two-dimensional histogram of score
 * and in-degree, and the links among the first rows. */
#include "report.h"

#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <inttypes.h>
#include <math.h>

enum {
    SCORE_BANDS = 40,
    DEGREE_BANDS = 40,
    PICTURED = 30,  /* vertices, whose names fit round a circle */
    LOG_RATIO = 10, /* of the highest score to the lowest, from which on the scale is logarithmic */
    EXACT_DIGITS = 17
};

/* The largest whole numbers stand for "not reached". */
static double score_of(const table_draft *draft, const barge_column *column, size_t slot) {
    switch (column->type) {
    case BARGE_COLUMN_DOUBLE: return VALUE_AT(double, column, slot) * draft->options.scale;
    case BARGE_COLUMN_FLOAT: return VALUE_AT(float, column, slot) * draft->options.scale;
    case BARGE_COLUMN_INT32: return VALUE_AT(int32_t, column, slot);
    case BARGE_COLUMN_INT64: return (double)VALUE_AT(int64_t, column, slot);
    case BARGE_COLUMN_UINT32:
        return VALUE_AT(uint32_t, column, slot) == UINT32_MAX ? HUGE_VAL : VALUE_AT(uint32_t, column, slot);
    default: return VALUE_AT(uint64_t, column, slot) >= INT64_MAX ? HUGE_VAL : (double)VALUE_AT(uint64_t, column, slot);
    }
}

static bool is_charted(const table_draft *draft, size_t slot) {
    return is_on_side(draft->graph, draft->graph->ids[slot], draft->options.side);
}

typedef struct chart_scale {
    bool is_empty, is_log, is_whole;
    double low, high;
    size_t bands;
    double degree_limit;
} chart_scale;

static barge_status choose_scale(const table_draft *draft, const barge_column *column, const uint64_t *in_degrees,
                                 chart_scale *scale) {
    enum { HIGHEST, MINUS_LOWEST, MINUS_LOWEST_POSITIVE, HIGHEST_DEGREE, MAXIMA };
    double most[MAXIMA] = {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL, 1};
    for (size_t slot = 0; slot < draft->graph->slots; slot++) {
        const double score = score_of(draft, column, slot);
        if (!is_charted(draft, slot) || !isfinite(score)) continue;
        most[HIGHEST] = fmax(most[HIGHEST], score);
        most[MINUS_LOWEST] = fmax(most[MINUS_LOWEST], -score);
        if (score > 0) most[MINUS_LOWEST_POSITIVE] = fmax(most[MINUS_LOWEST_POSITIVE], -score);
        most[HIGHEST_DEGREE] = fmax(most[HIGHEST_DEGREE], (double)in_degrees[slot]);
    }
    BARGE_TRY(barge_reduce(draft->context, most, MAXIMA, BARGE_DOUBLE, BARGE_MAX));
    *scale = (chart_scale){.is_whole = kind_of_type(column->type) != CELL_REAL,
                           .low = -most[MINUS_LOWEST],
                           .high = most[HIGHEST],
                           .bands = SCORE_BANDS,
                           .degree_limit = most[HIGHEST_DEGREE]};
    scale->is_empty = !isfinite(scale->high - scale->low);
    scale->is_log = !scale->is_whole && scale->low >= 0 && scale->high >= LOG_RATIO * -most[MINUS_LOWEST_POSITIVE];
    if (scale->is_empty) return BARGE_OK;
    if (scale->is_log) {
        scale->low = -most[MINUS_LOWEST_POSITIVE];
    } else if (scale->is_whole) {
        /* Each band holds equally many whole numbers. */
        const double values = scale->high - scale->low + 1, width = ceil(values / SCORE_BANDS);
        scale->bands = (size_t)ceil(values / width);
        scale->low -= 0.5;
        scale->high = scale->low + width * (double)scale->bands;
    } else {
        /* Scores that differ only by rounding go in one band. */
        const double margin = scale->high == 0 && scale->low == 0 ? 1 : fmax(fabs(scale->high), fabs(scale->low)) / 50;
        scale->low -= margin;
        scale->high += margin;
    }
    return BARGE_OK;
}

static size_t band_of(double value, double low, double high, size_t bands) {
    return (size_t)fmin(fmax((value - low) / (high - low) * (double)bands, 0), (double)bands - 1);
}

static void append_number(char *facts, const char *name, double number) {
    char text[DOUBLE_TEXT_BYTES + 2];
    text[0] = '-';
    *barge_format_general(text + 1, fabs(number), EXACT_DIGITS) = '\0';
    barge_append(facts, FACTS_BYTES, "\"%s\":%s,", name, number < 0 ? text : text + 1);
}

static void append_list(char *facts, const uint64_t *numbers, size_t count) {
    barge_append(facts, FACTS_BYTES, "[");
    for (size_t i = 0; i < count; i++) barge_append(facts, FACTS_BYTES, "%" PRIu64 ",", numbers[i]);
    barge_append(facts, FACTS_BYTES, "],");
}

static barge_status describe_scores(const table_draft *draft, const barge_column *column, const uint64_t *in_degrees,
                                    char *facts) {
    chart_scale scale;
    BARGE_TRY(choose_scale(draft, column, in_degrees, &scale));
    if (scale.is_empty) return BARGE_OK;
    enum { LEFT_OUT = SCORE_BANDS * DEGREE_BANDS, COUNTS };
    uint64_t counts[COUNTS] = {0};
    const double low = scale.is_log ? log(scale.low) : scale.low, high = scale.is_log ? log(scale.high) : scale.high;
    const double widest = log1p(scale.degree_limit);
    for (size_t slot = 0; slot < draft->graph->slots; slot++) {
        if (!is_charted(draft, slot)) continue;
        const double score = score_of(draft, column, slot), height = scale.is_log ? log(score) : score;
        const size_t across = band_of(log1p((double)in_degrees[slot]), 0, widest, DEGREE_BANDS);
        counts[isfinite(height) ? band_of(height, low, high, scale.bands) * DEGREE_BANDS + across : LEFT_OUT]++;
    }
    BARGE_TRY(barge_reduce(draft->context, counts, COUNTS, BARGE_UINT64, BARGE_SUM));

    append_number(facts, "isLog", scale.is_log);
    append_number(facts, "isWhole", scale.is_whole);
    append_number(facts, "low", scale.low);
    append_number(facts, "high", scale.high);
    append_number(facts, "degreeLimit", scale.degree_limit);
    append_number(facts, "leftOut", (double)counts[LEFT_OUT]);
    barge_append(facts, FACTS_BYTES, "\"grid\":[");
    for (size_t band = 0; band < scale.bands; band++) append_list(facts, counts + band * DEGREE_BANDS, DEGREE_BANDS);
    barge_append(facts, FACTS_BYTES, "],");
    return BARGE_OK;
}

static size_t place_among(const uint64_t *ids, size_t count, uint64_t id) {
    size_t place = 0;
    while (place < count && ids[place] != id) place++;
    return place;
}

static barge_status describe_first_rows(const table_draft *draft, uint64_t first_row, const uint64_t *in_degrees,
                                        char *facts) {
    barge_graph *graph = draft->graph;
    struct {
        uint64_t count, ids[PICTURED];
    } first = {0};
    for (size_t row = 0; row < draft->table.rows && first_row + row < PICTURED; row++, first.count++)
        first.ids[first_row + row] = key_at(&draft->vertices, row);
    BARGE_TRY(barge_reduce(draft->context, &first, 1 + PICTURED, BARGE_UINT64, BARGE_SUM));

    struct {
        uint64_t in_degrees[PICTURED], edges[PICTURED][PICTURED + 1]; /* the last column is for all other vertices */
    } found = {0};
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        const size_t from = place_among(first.ids, first.count, graph->ids[slot]);
        if (from == first.count) continue;
        found.in_degrees[from] = in_degrees[slot];
        for (uint64_t edge = out.starts[slot]; edge < out.starts[slot + 1]; edge++)
            found.edges[from][place_among(first.ids, first.count, barge_edge_target(&out, edge).id)]++;
    }
    BARGE_TRY(barge_reduce(draft->context, &found, sizeof found / sizeof(uint64_t), BARGE_UINT64, BARGE_SUM));

    append_number(facts, "isUndirected", graph->summary.undirected);
    barge_append(facts, FACTS_BYTES, "\"inDegrees\":");
    append_list(facts, found.in_degrees, first.count);
    barge_append(facts, FACTS_BYTES, "\"links\":[");
    for (uint64_t from = 0; from < first.count; from++)
        for (uint64_t to = graph->summary.undirected ? from : 0; to < first.count; to++)
            if (to != from && found.edges[from][to] > 0) append_list(facts, (const uint64_t[]){from, to}, 2);
    barge_append(facts, FACTS_BYTES, "],");
    return BARGE_OK;
}

barge_status barge_report_facts(const table_draft *draft, const barge_column *sort_column, uint64_t first_row,
                                char *facts) {
    barge_degrees degrees;
    BARGE_TRY(barge_graph_degrees(draft->graph, &degrees));
    for (size_t i = 0; i < draft->table.column_count; i++)
        if (draft->table.columns[i].name == sort_column->name) append_number(facts, "column", (double)i);
    /* A component's name is no amount. */
    if (sort_column->type != BARGE_COLUMN_VERTEX) BARGE_TRY(describe_scores(draft, sort_column, degrees.in, facts));
    return describe_first_rows(draft, first_row, degrees.in, facts);
}
