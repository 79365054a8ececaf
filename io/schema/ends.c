/* Checks a guess at the ends against the other columns. The two ends of an edge list are draws from one set of
 * vertices, so they share values, or at least a range. A two-sided list shares neither and is ordinary, so a guess
 * never fails for lack of support alone: it fails when another pair has the support that it lacks. */
#include "profile.h"

#include <barge/detail/numbers.h>

#include <math.h>

enum {
    COMPARED_COLUMNS = 10,
    RATING_LEVELS = 5,
    SHARED_NAMES = 4,       /* names do not coincide by chance, so this many show a common set */
    VALUES_FOR_RANGES = 60, /* with fewer, the distance between two columns is mostly noise */
    ROWS_PER_VERTEX = 3     /* a column that counts rows runs this far past the vertices */
};

/* Shares of values, and distances, as in `likeness`. */
static const double much_overlap = 0.5, little_overlap = 0.2, near_distance = 0.15, far_distance = 0.6;

typedef struct evidence {
    const row_sample *sample;
    uint32_t count;
    column_profile columns[COMPARED_COLUMNS]; /* the guess is the first two */
    likeness guess;
    bool is_stamp[2];    /* a time or a measure, unlike the other end */
    bool is_relation[2]; /* a word that says what the edge is */
    bool repeats_pairs;  /* many rows have the same two values as another */
} evidence;

/* A relation is a known word or an arrow. Between two columns of ids, so is any one of a few words that are no ids. */
static bool holds_relations(const evidence *facts, uint32_t end) {
    const row_sample *sample = facts->sample;
    const column_profile *own = &facts->columns[end], *other = &facts->columns[!end], *third = &facts->columns[2];
    if (own->kind != HOLDS_NAMES || facts->guess.shared > 0 || !can_hold_ids(third->kind)) return false;
    if (barge_holds_relation_words(sample, own->column)) return true;
    if (end == 1 && is_word(sample_text(sample, sample->first, own->column + 2), ".")) return true; /* N-Triples */
    if (!own->has_few_values || 2 * own->values.count >= other->values.count || other->kind != third->kind)
        return false;
    /* A star has each leaf once. */
    if (other->is_unique) return false;
    if (third->kind == HOLDS_INTEGERS)
        return own->values.count == 1 && barge_likeness(other, third).of_larger >= much_overlap;
    return end == 1 && !third->has_few_values && sample->columns == 3 && sample->names.count == 0;
}

static bool holds_stamps(const evidence *facts, uint32_t end) {
    const column_profile *own = &facts->columns[end], *other = &facts->columns[!end];
    if (own->kind == HOLDS_TIMES) return facts->guess.of_smaller < much_overlap || !facts->columns[2].has_few_values;
    if (own->kind == HOLDS_NAMES) return false;
    if (facts->guess.of_smaller < much_overlap && barge_names_time(cell_at(facts->sample->names, own->column)))
        return true;
    if (facts->guess.shared > 0) return false;
    if (own->kind == HOLDS_FRACTIONS) return other->kind != HOLDS_FRACTIONS;
    /* Two columns in the range of seconds may well be ids, but hardly two in that of milliseconds. */
    return own->is_unix_time && own->values.count > 2 &&
           (!other->is_unix_time || highest_key(&own->values) > UINT32_MAX);
}

static bool repeats_pairs(const row_sample *sample, uint32_t source, uint32_t target) {
    enum { COMPARED_ROWS = 200, FEWEST_REPEATS = 4 };
    uint64_t pairs[COMPARED_ROWS];
    const size_t rows = barge_min(data_rows(sample), COMPARED_ROWS);
    size_t repeats = 0;
    for (size_t i = 0; i < rows; i++) {
        pairs[i] = barge_mix(barge_value_key(sample_text(sample, sample->first + i, source)) + 1) +
                   barge_value_key(sample_text(sample, sample->first + i, target));
        size_t earlier = 0;
        while (pairs[earlier] != pairs[i]) earlier++;
        repeats += earlier < i;
    }
    return repeats >= FEWEST_REPEATS && 5 * repeats > rows;
}

/* Whether two columns of integers are alike enough to be ends, though integers can coincide by chance. */
static bool are_alike(const column_profile *a, const column_profile *b, likeness pair) {
    const bool has_many_values = barge_min(a->values.count, b->values.count) >= VALUES_FOR_RANGES;
    return pair.of_larger >= much_overlap || (has_many_values && pair.distance < near_distance);
}

/* A rival that leaves out a time or a measure needs little support. */
static bool outdoes_stamp(const evidence *facts, const column_profile *stamp, const column_profile *a,
                          const column_profile *b) {
    const likeness pair = barge_likeness(a, b);
    if (a->is_unix_time != b->is_unix_time) return false;
    if (a->has_few_values || b->has_few_values)
        return pair.of_larger >= much_overlap &&
               3 * barge_count_loops(facts->sample, a->column, b->column) <= data_rows(facts->sample);
    /* Long ids can fall in the range of Unix times, but are then seldom in order. */
    if (stamp->is_unix_time && !stamp->is_sorted)
        return a->kind == b->kind && (a->kind == HOLDS_NAMES || are_alike(a, b, pair));
    return true;
}

/* Two columns of integers that only happen to have one range, such as users and counts, are now and then equal in a
 * row. The ends of edges seldom are. */
typedef enum loop_evidence { AVOID_LOOPS, NO_LOOPS, SOME_LOOPS } loop_evidence;

static loop_evidence study_loops(const evidence *facts, const column_profile *a, const column_profile *b,
                                 likeness pair) {
    enum { TELLING_LOOPS = 8 }; /* where chance would give this many, it gives none once in 3,000 files */
    if (barge_count_loops(facts->sample, a->column, b->column) > 0) return SOME_LOOPS;
    const bool would_have_loops =
        data_rows(facts->sample) * pair.shared >= TELLING_LOOPS * a->values.count * b->values.count;
    return would_have_loops ? AVOID_LOOPS : NO_LOOPS;
}

static double mean_gap(const row_sample *sample, uint32_t column, uint32_t other) {
    double sum = 0;
    for (size_t row = sample->first; row < sample->count; row++)
        sum += fabs((double)barge_value_key(sample_text(sample, row, column)) -
                    (double)barge_value_key(sample_text(sample, row, other)));
    return sum / (double)data_rows(sample);
}

/* The first column numbers the rows, or gives their year, and the next two are alike. */
static bool outdoes_counter(const evidence *facts, loop_evidence loops) {
    enum { FIRST_YEAR = 1900, LAST_YEAR = 2040, NEARER = 8 };
    const row_sample *sample = facts->sample;
    const column_profile *counter = &facts->columns[0], *a = &facts->columns[1], *b = &facts->columns[2];
    if (counter->kind != HOLDS_INTEGERS) return false;
    const bool has_few_values = a->has_few_values || b->has_few_values;
    const bool may_be_ends = loops != SOME_LOOPS && a->values.count > 2;
    if (counter->values.keys[0] >= FIRST_YEAR && highest_key(&counter->values) <= LAST_YEAR && facts->guess.shared == 0)
        return may_be_ends;
    if (!counter->is_sorted) return false;
    /* A road network has hardly more edges than vertices, but its ends have close numbers. */
    if (counter->is_unique && !has_few_values && may_be_ends && !a->is_unix_time &&
        NEARER * mean_gap(sample, a->column, b->column) < mean_gap(sample, counter->column, a->column) &&
        facts->guess.shared > 0)
        return true;
    if (highest_key(&counter->values) / ROWS_PER_VERTEX < highest_key(&a->values)) return false;
    if (has_few_values) return may_be_ends && counter->is_unique;
    return counter->is_unique && !(loops == SOME_LOOPS && a->is_sorted); /* that would be a tree, with weights */
}

static bool outdoes_among_names(const evidence *facts, const column_profile *a, const column_profile *b) {
    const likeness pair = barge_likeness(a, b);
    return (pair.of_larger >= much_overlap || pair.shared >= SHARED_NAMES) &&
           facts->guess.of_smaller <= little_overlap * pair.of_smaller;
}

static bool outdoes_among_integers(const evidence *facts, uint32_t i, uint32_t j) {
    const column_profile *a = &facts->columns[i], *b = &facts->columns[j];
    const column_profile *source = &facts->columns[0], *target = &facts->columns[1];
    const likeness pair = barge_likeness(a, b);
    if (!are_alike(a, b, pair)) return false;
    const loop_evidence loops = study_loops(facts, a, b, pair);
    if (i == 1 && j == 2 && outdoes_counter(facts, loops)) return true;
    /* A clock that counts from 0 may run through the range of the ids, but seldom meets them. */
    const bool is_apart = facts->guess.distance > far_distance;
    const bool seem_joined =
        i < 2 && loops == AVOID_LOOPS && a->values.count > RATING_LEVELS && b->values.count > RATING_LEVELS;
    if (seem_joined && (is_apart || facts->guess.of_smaller <= little_overlap)) return true;
    if (!is_apart) return false;
    if (a->has_few_values || b->has_few_values) return false;
    if (i >= 2) return facts->guess.of_smaller <= little_overlap;

    /* A layer or a numbered relation has a few of the vertices' own numbers. So has the hub of a star, but that seldom
     * has the same neighbour twice. */
    const column_profile *left_out = &facts->columns[!i];
    if (left_out->has_few_values && facts->repeats_pairs && loops != SOME_LOOPS) return true;
    if (left_out->values.count == 1 || (a->is_unique && pair.of_larger >= much_overlap)) return false;
    if (loops == SOME_LOOPS && !left_out->is_sorted) return false;
    /* The start of a sorted file shows only the lowest sources. */
    const bool may_be_lowest = source->is_sorted && !source->is_unique && target->kind == HOLDS_INTEGERS &&
                               highest_key(&source->values) <= highest_key(&target->values);
    if (may_be_lowest && (!facts->sample->is_whole || !facts->repeats_pairs)) return false;
    return facts->guess.of_smaller <= little_overlap || (left_out->has_few_values && !a->is_sorted);
}

/* Whether columns i < j of the evidence look much more like the ends than the first two. */
static bool is_rival(const evidence *facts, uint32_t i, uint32_t j) {
    const column_profile *a = &facts->columns[i], *b = &facts->columns[j];
    const column_profile *source = &facts->columns[0], *target = &facts->columns[1];
    const bool keeps_an_end = i < 2;
    if (!can_hold_ids(a->kind) || !can_hold_ids(b->kind)) return false;
    if (keeps_an_end && (facts->is_stamp[i] || facts->is_relation[i])) return false;
    for (uint32_t end = 0; end < 2; end++) {
        if (facts->is_relation[end]) return true;
        if (facts->is_stamp[end]) return outdoes_stamp(facts, &facts->columns[end], a, b);
    }
    if (a->kind != b->kind) return false;
    if (2 * barge_count_loops(facts->sample, a->column, b->column) > data_rows(facts->sample))
        return false; /* a copy */
    /* Further columns often describe the two ends, such as the town or the port of each. */
    const bool guess_is_plausible = source->kind == target->kind && can_hold_ids(source->kind);
    if (!keeps_an_end && (guess_is_plausible || a->has_few_values || b->has_few_values)) return false;
    return a->kind == HOLDS_NAMES ? outdoes_among_names(facts, a, b) : outdoes_among_integers(facts, i, j);
}

static void gather_evidence(const row_sample *sample, const column_choice *chosen, evidence *facts) {
    const uint32_t first = (uint32_t)barge_min(chosen->source, chosen->target);
    facts->sample = sample;
    facts->count = 2;
    facts->is_relation[0] = facts->is_relation[1] = false;
    barge_profile(sample, first, &facts->columns[0]);
    barge_profile(sample, first + 1, &facts->columns[1]);
    facts->guess = barge_likeness(&facts->columns[0], &facts->columns[1]);
    /* Ends that are plainly alike spare the cost of the other columns. */
    if (facts->guess.distance < near_distance && !facts->columns[0].is_unix_time && !facts->columns[0].is_sorted)
        return;
    for (uint32_t column = first + 2; column < sample->columns && facts->count < COMPARED_COLUMNS; column++)
        if (column != chosen->weight) barge_profile(sample, column, &facts->columns[facts->count++]);
    if (facts->count < 3) return;
    facts->repeats_pairs = repeats_pairs(sample, first, first + 1);
    for (uint32_t end = 0; end < 2; end++) {
        facts->is_stamp[end] = holds_stamps(facts, end);
        facts->is_relation[end] = holds_relations(facts, end);
    }
}

static bool check_rivals(const row_sample *sample, const column_choice *chosen, refusal *why) {
    evidence facts;
    gather_evidence(sample, chosen, &facts);
    named_pair best = {.source = NO_COLUMN};
    double best_support = -1;
    for (uint32_t j = 2; j < facts.count; j++) {
        for (uint32_t i = 0; i < j; i++) {
            const column_profile *a = &facts.columns[i], *b = &facts.columns[j];
            if (!is_rival(&facts, i, j)) continue;
            const likeness pair = barge_likeness(a, b);
            /* The nearest pair is advised, unless a later one is clearly better. */
            const double support = fmax(pair.of_larger, (1 - pair.distance) / 2) + (a->kind == b->kind) -
                                   (a->has_few_values || b->has_few_values) - j * little_overlap;
            if (best.source != NO_COLUMN && support <= best_support) continue;
            best = (named_pair){.source = a->column, .target = b->column};
            best_support = support;
        }
    }
    if (best.source == NO_COLUMN) return true;

    const uint32_t first = facts.columns[0].column + 1;
    const bool is_ragged = barge_sample_usual_width(sample, sample->first).rows < data_rows(sample);
    if (facts.is_relation[1] && is_ragged && barge_column_kind(sample, best.target) == HOLDS_NAMES)
        return barge_refuse_sample(sample, why,
                                   "column %u holds a relation, and some rows have several targets after it; "
                                   "write a row for each edge, and give --source %u --target %u",
                                   first + 1, first, first + 2);
    char cause[120] = "";
    if (facts.is_relation[0] || facts.is_relation[1])
        BARGE_APPEND(cause, "column %u holds a relation, not a vertex", first + facts.is_relation[1]);
    else
        BARGE_APPEND(cause, "columns %u and %u look more like the ends of edges than %u and %u do", best.source + 1,
                     best.target + 1, first, first + 1);
    return barge_refuse_sample(sample, why, "%s; give --source %u --target %u, or whichever columns are the ends",
                               cause, best.source + 1, best.target + 1);
}

/* What follows the colon in ":START_ID(User)". */
static barge_text neo4j_id_space(barge_text name) {
    const char *space = memmem(name.bytes, name.size, "_ID(", 4);
    if (!space || !has_byte(name, ':')) return text_of("");
    return (barge_text){space, (size_t)(name.bytes + name.size - space)};
}

static bool check_one_space(const row_sample *sample, const column_choice *chosen, refusal *why) {
    uint32_t source = chosen->source, target = chosen->target;
    bool has_two = !barge_text_equal(neo4j_id_space(cell_at(sample->names, source)),
                                     neo4j_id_space(cell_at(sample->names, target)));
    if (!chosen->names_ends) {
        source = barge_find_familiar(sample->names, MEANS_USER).column;
        target = barge_find_familiar(sample->names, MEANS_ITEM).column;
        /* In "user,friend,item", the item only describes the edge. */
        const bool is_detail = target > chosen->target && source <= chosen->target &&
                               barge_sample_overlap(sample, chosen->source, chosen->target) > 0 &&
                               source == chosen->source;
        has_two = source != NO_COLUMN && target != NO_COLUMN && !is_detail &&
                  barge_column_kind(sample, source) == HOLDS_INTEGERS &&
                  barge_column_kind(sample, target) == HOLDS_INTEGERS;
    }
    if (!has_two) return true;
    return barge_refuse_sample(
        sample, why,
        "this graph is bipartite: columns %u and %u number different things, so the same id would "
        "join two of them; give --bipartite, or if they do share their ids, give --source %u --target %u",
        source + 1, target + 1, source + 1, target + 1);
}

bool barge_check_ends(const row_sample *sample, const barge_read_options *options, const column_choice *chosen,
                      bool by_blanks, refusal *why) {
    if (data_rows(sample) == 0) return true;
    if (options->ids != BARGE_IDS_TEXT && !barge_check_brackets(sample, chosen, why)) return false;
    if (are_ends_given(options)) return true;
    if (!options->bipartite && !check_one_space(sample, chosen, why)) return false;
    if (!barge_check_shape(sample, chosen, by_blanks, why)) return false;
    if (chosen->names_ends) return true;
    const bool has_rivals = sample->columns > barge_max(chosen->source, chosen->target) + 1;
    if (has_rivals && !check_rivals(sample, chosen, why)) return false;
    return options->ids == BARGE_IDS_TEXT || barge_check_not_vertices(sample, chosen, why);
}

bool barge_first_columns_fit_better(const row_sample *sample, named_pair pair) {
    if (pair.source < 2 && pair.target < 2) return false;
    if (!can_hold_ids(barge_column_kind(sample, pair.source)) || !can_hold_ids(barge_column_kind(sample, pair.target)))
        return true;
    column_profile a, b;
    barge_profile(sample, 0, &a);
    barge_profile(sample, 1, &b);
    const double of_first = barge_likeness(&a, &b).of_larger;
    barge_profile(sample, pair.source, &a);
    barge_profile(sample, pair.target, &b);
    return of_first > barge_likeness(&a, &b).of_larger + little_overlap;
}
