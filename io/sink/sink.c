/* Ids go to the builder as integers while they can, which is several times faster than as names. If any name turns up,
 * the builder turns the integers into names too. */
#include "sink.h"

#include <barge/detail/numbers.h>
#include <barge/names.h>

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

void barge_tally_clear(row_tally *tally) {
    *tally = (row_tally){.first_edge = ""};
    for (size_t i = 0; i < EVENTS; i++) tally->first_lines[i] = UINT64_MAX;
}

void barge_tally_merge(row_tally *into, const row_tally *more) {
    if (more->first_lines[EVENT_EDGE] < into->first_lines[EVENT_EDGE])
        memcpy(into->first_edge, more->first_edge, sizeof into->first_edge);
    for (size_t i = 0; i < EVENTS; i++) into->first_lines[i] = barge_min(into->first_lines[i], more->first_lines[i]);
    for (size_t i = 0; i < COUNTS; i++) into->counts[i] += more->counts[i];
}

void barge_sink_init(row_sink *sink, const sink_rules *rules, int worker) {
    memset(sink, 0, offsetof(row_sink, edges)); /* the batches are large, and need no clearing */
    sink->rules = *rules;
    sink->worker = worker;
    barge_tally_clear(&sink->tally);
    for (size_t i = 0; i < rules->options->where_count; i++)
        sink->filters[i] = barge_filter_parse(rules->options->where[i]);
}

bool barge_refuse_row(row_sink *sink, const char *format, ...) {
    if (has_met_bad_line(sink)) return false;
    note_event(sink, EVENT_BAD);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sink->reason, sizeof sink->reason, format, arguments);
    va_end(arguments);
    return false;
}

/* Several tests for equality on one column mean any of them. */
static bool equals_any(const row_sink *sink, barge_text cell, const uint32_t *columns, uint32_t column) {
    for (size_t i = 0; i < sink->rules.options->where_count; i++)
        if (sink->filters[i].test == IS_EQUAL && columns[i] == column && barge_text_equal(cell, sink->filters[i].value))
            return true;
    return false;
}

bool barge_passes_filters(row_sink *sink, const barge_text *cells, const uint32_t *columns) {
    const size_t count = sink->rules.options->where_count;
    size_t unjudged = count;
    for (size_t i = 0; i < count; i++) {
        if (sink->filters[i].test == IS_EQUAL) {
            if (!equals_any(sink, cells[i], columns, columns[i])) return false;
            continue;
        }
        const filter_verdict verdict = barge_filter_judge(&sink->filters[i], cells[i], sink->rules.mark);
        if (verdict == FILTER_FAILS) return false;
        if (verdict == FILTER_NEEDS_NUMBER) unjudged = i;
    }
    if (unjudged == count) return true;
    const shown_text cell = barge_show(cells[unjudged]), column = barge_show(sink->filters[unjudged].column);
    return barge_refuse_row(
        sink,
        "\"%s\" in column %s is not plainly a number, which --where needs there; correct it, or add --where '%s!=%s'",
        cell.text, column.text, column.text, cell.text);
}

__attribute__((noinline)) void barge_sink_pass_on_integers(row_sink *sink) {
    barge_edge *edges = sink->edges;
    if (sink->rules.counts_sides) {
        for (size_t i = 0; i < sink->edge_count; i++) {
            sink->tally.counts[COUNT_ABOVE] += edges[i].source < edges[i].target;
            sink->tally.counts[COUNT_BELOW] += edges[i].source > edges[i].target;
        }
    }
    if (sink->rules.options->reverse)
        for (size_t i = 0; i < sink->edge_count; i++)
            edges[i] = (barge_edge){.source = edges[i].target, .target = edges[i].source};
    if (sink->edge_count > 0)
        barge_builder_add(sink->rules.builder, sink->worker, sink->edges, sink->weights, sink->edge_count);
    sink->edge_count = 0;
}

void barge_sink_pass_on_names(row_sink *sink) {
    if (sink->named_count > 0)
        barge_builder_add_named(sink->rules.builder, sink->worker, sink->ends, sink->named_weights, sink->named_count);
    sink->named_count = 0;
}

__attribute__((cold, noinline)) static void note_first_edge(row_sink *sink, barge_text source, barge_text target,
                                                            double weight) {
    const bool reverse = sink->rules.options->reverse;
    note_event(sink, EVENT_EDGE);
    BARGE_APPEND(sink->tally.first_edge, "\"%s\" %s \"%s\"", barge_show(reverse ? target : source).text,
                 sink->rules.undirected ? "<->" : "->", barge_show(reverse ? source : target).text);
    if (!sink->rules.weighted) return;
    enum { SHOWN_DIGITS = 15 };
    char number[DOUBLE_TEXT_BYTES + 1];
    *barge_format_general(number, weight, SHOWN_DIGITS) = '\0';
    BARGE_APPEND(sink->tally.first_edge, ", weight %s", number);
}

static barge_text spell(char *digits, uint64_t id) {
    return (barge_text){digits, (size_t)(barge_format_integer(digits, id) - digits)};
}

void barge_take_integers(row_sink *sink, barge_edge edge, double weight) {
    if (!has_met(sink, EVENT_EDGE)) {
        char source[BARGE_INTEGER_DIGITS], target[BARGE_INTEGER_DIGITS];
        note_first_edge(sink, spell(source, edge.source), spell(target, edge.target), weight);
    }
    barge_add_integers(sink, edge, weight);
}

bool barge_check_not_missing(row_sink *sink, barge_text id, bool is_quoted, int end) {
    const gap_kind gap = barge_classify_gap(id);
    if (gap == NO_GAP || !sink->rules.ids.are_checked) return true;
    const gap_rule rule = sink->rules.ids.gaps[end];
    if (gap == GAP_WORD && (rule == GAPS_NEVER || (rule == GAPS_IF_BARE && is_quoted))) return true;
    return barge_refuse_row(sink, "%s stands for a missing value; remove such rows, or give --ids text if it is a name",
                            barge_show(id).text);
}

static bool refuse_rounded_id(row_sink *sink, barge_text id) {
    return barge_refuse_row(sink,
                            "the id %s has been rounded, as by a spreadsheet; export the ids again as text, or give "
                            "--ids text if it is a name",
                            barge_show(id).text);
}

bool barge_take_id(row_sink *sink, barge_text text, uint64_t *id) {
    const uint64_t highest = sink->rules.ids.highest;
    barge_text digits = text;
    while (digits.size > 1 && digits.bytes[0] == '0') digits = (barge_text){digits.bytes + 1, digits.size - 1};
    if (!barge_text_to_integer(digits, id) && barge_classify_id(text, id) != ID_SPELLED)
        return barge_refuse_row(sink, "\"%s\" is not an integer id from 0 to 2^64-1", barge_show(text).text);
    if (highest == 0 || (*id >= 1 && *id <= highest)) return true;
    return barge_refuse_row(
        sink, "vertex %s is outside the 1 to %llu that the file declares; if it is a plain list, give --format edges",
        barge_show(text).text, (unsigned long long)highest);
}

bool barge_take_weight(row_sink *sink, barge_text text, double *weight) {
    mark_sign sign;
    const bool is_number = barge_number_parse(text, sink->rules.mark, weight, &sign);
    note_event(sink, (int)sign);
    if (is_number && *weight >= 0 && *weight <= DBL_MAX) return true;
    const char *problem = is_number && *weight < 0 ? "negative" : "not a finite number";
    return barge_refuse_row(sink, "the weight \"%s\" is %s; correct it%s", barge_show(text).text,
                            text.size == 0 ? "empty" : problem, sink->rules.builder ? ", or give --unweighted" : "");
}

static bool check_name(row_sink *sink, barge_text name) {
    if (name.size == 0) return barge_refuse_row(sink, "a vertex is empty; fill it in or remove the row");
    if (name.size > LONGEST_NAME)
        return barge_refuse_row(sink, "a name is longer than 1 MiB; check the quotes and --delimiter");
    if (sink->rules.ids.integers && memchr(name.bytes, '\0', name.size))
        return barge_refuse_row(sink, "\"%s\" holds a zero byte; the file is damaged", barge_show(name).text);
    note_event(sink, EVENT_NAME);
    return true;
}

static bool take_named_edge(row_sink *sink, barge_text source, barge_text target, double weight) {
    if (!check_name(sink, source) || !check_name(sink, target)) return false;
    if (!has_met(sink, EVENT_EDGE)) note_first_edge(sink, source, target, weight);
    barge_take_names(sink, source, target, weight);
    return true;
}

/* As barge_classify_id, but ID_NAME for whatever this file takes as text. A rounded id is refused. */
static inline id_kind read_id(row_sink *sink, barge_text text, uint64_t *id) {
    if (text.size == 0 || !is_digit(text.bytes[0])) return ID_NAME;
    if (sink->rules.ids.integers && barge_text_to_integer(text, id)) return ID_INTEGER;
    if (!sink->rules.ids.are_checked) return ID_NAME;
    const id_kind kind = barge_classify_id(text, id);
    if (kind == ID_ROUNDED) refuse_rounded_id(sink, text);
    return kind == ID_SPELLED && sink->rules.ids.takes_spelled ? ID_SPELLED : ID_NAME;
}

__attribute__((flatten)) bool barge_take_edge(row_sink *sink, barge_text source, barge_text target, double weight) {
    const id_rules *ids = &sink->rules.ids;
    barge_edge edge;
    if (ids->integers_only) {
        if (!barge_take_id(sink, source, &edge.source) || !barge_take_id(sink, target, &edge.target)) return false;
    } else if (!ids->integers || !barge_text_to_integer(source, &edge.source) ||
               !barge_text_to_integer(target, &edge.target)) {
        const id_kind of_source = read_id(sink, source, &edge.source), of_target = read_id(sink, target, &edge.target);
        if (has_met_bad_line(sink)) return false;
        if (of_source == ID_NAME || of_target == ID_NAME) return take_named_edge(sink, source, target, weight);
        note_event(sink, EVENT_SPELLED);
    }
    barge_take_integers(sink, edge, weight);
    return true;
}

bool barge_take_vertex(row_sink *sink, barge_text vertex) {
    uint64_t id = 0;
    id_kind kind = ID_INTEGER;
    if (sink->rules.ids.integers_only)
        barge_take_id(sink, vertex, &id);
    else
        kind = read_id(sink, vertex, &id);
    if (has_met_bad_line(sink)) return false;
    if (kind == ID_SPELLED) note_event(sink, EVENT_SPELLED);
    if (kind != ID_NAME)
        barge_builder_add_vertices(sink->rules.builder, sink->worker, &id, 1);
    else if (check_name(sink, vertex))
        barge_builder_add_named_vertices(sink->rules.builder, sink->worker, &vertex, 1);
    return !has_met_bad_line(sink);
}

void barge_sink_count_written(row_sink *sink, size_t rows) {
    sink->line += rows;
    sink->tally.counts[COUNT_ROWS] += rows;
    sink->edge_count += rows;
    if (sink->edge_count == SINK_BATCH) barge_sink_pass_on_integers(sink);
}

void barge_take_typed_edge(row_sink *sink, barge_text source, barge_text target, double weight, barge_text type) {
    if (sink->rules.undirected && is_word(type, "directed")) {
        barge_refuse_row(sink, "this edge is directed, after undirected ones; give --undirected or --directed");
        return;
    }
    if (!barge_take_edge(sink, source, target, weight)) return;
    if (!sink->rules.undirected && is_word(type, "undirected") && !barge_text_equal(source, target))
        barge_take_edge(sink, target, source, weight); // NOLINT(readability-suspicious-call-argument)
}

bool barge_check_vertex(row_sink *sink, barge_text vertex) {
    if (sink->rules.ids.are_checked && barge_classify_id(vertex, &(uint64_t){0}) == ID_ROUNDED)
        return refuse_rounded_id(sink, vertex);
    return check_name(sink, vertex);
}

void barge_sink_flush(row_sink *sink) {
    barge_sink_pass_on_integers(sink);
    barge_sink_pass_on_names(sink);
}
