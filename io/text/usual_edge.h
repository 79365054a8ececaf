/* Takes the edge of a row that has been split, if it raises none of the questions that table_rows.c asks: it has the
 * usual width, and its ends are plainly two integers or two names. Nothing here branches on the length of an id, which
 * no processor can predict. */
#ifndef BARGE_USUAL_EDGE_H
#define BARGE_USUAL_EDGE_H

#include "row_parser.h"

/* What the rows so far allow. It is a copy, since the compiler must assume that writing an edge changes the layout. */
typedef struct usual_rules {
    bool takes_integers, takes_names;
    bool digits_start_names; /* with no question about rounded or spelled ids */
    bool has_filters, has_weights, has_weight_column;
    uint32_t columns, source, target, weight;
} usual_rules;

static inline usual_rules usual_rules_of(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const row_sink *sink = &parser->sink;
    const bool seeks_suspects = parser->suspects[0].size > 0 && sink->tally.counts[COUNT_RECURRENCES] < 2;
    const bool is_settled = layout->role == ROLE_EDGES && has_met(sink, EVENT_EDGE) && !seeks_suspects &&
                            layout->needed_columns <= layout->columns && !layout->row_prefix &&
                            layout->chosen.direction == NO_COLUMN;
    const bool has_names = !layout->ids.integers && !layout->ids.integers_only && has_met(sink, EVENT_NAME);
    const bool has_weights = !sink->rules.options->unweighted && (layout->weighted || layout->has_dicts);
    return (usual_rules){.takes_integers = is_settled && layout->ids.integers && layout->ids.highest == 0,
                         .takes_names = is_settled && has_names,
                         .digits_start_names = !layout->ids.are_checked,
                         .has_filters = sink->rules.options->where_count > 0,
                         .has_weights = has_weights,
                         .has_weight_column = has_weights && !layout->has_dicts,
                         .columns = layout->columns,
                         .source = layout->chosen.source,
                         .target = layout->chosen.target,
                         .weight = layout->chosen.weight};
}

/* barge_text_to_integer, for text that has eight readable bytes before its end. */
static inline bool padded_to_integer(barge_text text, uint64_t *number) {
    if (text.size - 1 >= sizeof(uint64_t)) {
        uint64_t long_number = 0; /* so that the caller's can stay in a register */
        const bool is_integer = barge_text_to_integer(text, &long_number);
        *number = long_number;
        return is_integer;
    }
    uint64_t word;
    memcpy(&word, text.bytes + text.size - sizeof word, sizeof word);
    word = (word ^ BARGE_ZERO_DIGITS) & UINT64_MAX << 8 * (sizeof word - text.size);
    const bool has_leading_zero = (text.bytes[0] == '0') & (text.size > 1);
    return barge_join_digits(word, number) & !has_leading_zero;
}

static inline bool is_plainly_a_name(usual_rules rules, barge_text text) {
    return text.size - 1 < LONGEST_NAME && (!is_digit(text.bytes[0]) || rules.digits_start_names) && !may_be_gap(text);
}

static inline bool are_plainly_names(const row_parser *parser, usual_rules rules, barge_text source,
                                     barge_text target) {
    return is_plainly_a_name(rules, source) && is_plainly_a_name(rules, target) &&
           !repeats_header(parser->layout, source, target);
}

static inline bool read_usual_weight(row_parser *parser, usual_rules rules, double *weight) {
    uint64_t whole = 1;
    if (rules.has_weights && !(rules.has_weight_column && padded_to_integer(parser->fields[rules.weight].text, &whole)))
        return barge_read_row_weight(parser, rules.columns, weight);
    *weight = (double)whole;
    return true;
}

static inline bool takes_usual_edges(usual_rules rules) { return rules.takes_integers || rules.takes_names; }

/* For a row of the usual width, whose weight and filtered cells are in the parser's `fields`. Returns false, having
 * done nothing, if its ends are not usual. */
static inline bool take_usual_edge(row_parser *parser, usual_rules rules, barge_text source, barge_text target) {
    barge_edge edge = {0};
    if (rules.takes_integers ? !padded_to_integer(source, &edge.source) || !padded_to_integer(target, &edge.target)
                             : !are_plainly_names(parser, rules, source, target))
        return false;

    row_sink *sink = &parser->sink;
    sink->tally.counts[COUNT_ROWS]++;
    if (rules.has_filters && !barge_row_is_kept(parser)) return true;
    double weight = 1;
    if (!read_usual_weight(parser, rules, &weight)) return true;
    if (rules.takes_integers)
        barge_add_integers(sink, edge, weight);
    else
        barge_take_names(sink, source, target, weight);
    return true;
}

#endif
