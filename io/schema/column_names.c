/* The familiar column names. Beside a short list for each meaning, two names are a pair if they differ only in a word
 * for one end and the word for the other, as in "start_station" and "end_station". */
#include "column_names.h"

#include <barge/detail/numbers.h>

enum { MOST_PAIRED_COLUMNS = 64 }; /* every two of them are compared */

/* Letters and digits only, in lower case. */
typedef struct simple_name {
    char bytes[48];
    size_t size;
} simple_name;

/* Neo4j writes a type after a colon, and an id space in brackets: "weight:float", ":START_ID(User)". */
static barge_text without_annotation(barge_text name) {
    const char *colon = memchr(name.bytes, ':', name.size);
    if (!colon) return name;
    const barge_text after = {colon + 1, (size_t)(name.bytes + name.size - colon - 1)};
    if (starts_with(after, "START_ID")) return text_of("startid");
    if (starts_with(after, "END_ID")) return text_of("endid");
    if (is_word(after, "ID") || starts_with(after, "ID(")) return text_of("id");
    if (barge_is_among(after, "int long float double string")) name.size = (size_t)(colon - name.bytes);
    return name;
}

static simple_name simplify(barge_text name) {
    simple_name simple = {.size = 0};
    name = without_annotation(name);
    for (size_t i = 0; i < name.size && simple.size + 1 < sizeof simple.bytes; i++) {
        const char c = name.bytes[i];
        if (is_letter(c)) simple.bytes[simple.size++] = (char)(c | ' ');
        if (is_digit(c) || (c & 0x80)) simple.bytes[simple.size++] = c;
    }
    return simple;
}

static barge_text text_in(const simple_name *name) { return (barge_text){name->bytes, name->size}; }

bool barge_is_among(barge_text text, const char *words) {
    while (*words) {
        const char *end = strchrnul(words, ' ');
        if ((size_t)(end - words) == text.size && strncasecmp(words, text.bytes, text.size) == 0) return true;
        words = *end ? end + 1 : end;
    }
    return false;
}

/* 2 for a familiar word, 1 for one with an ending such as in "source_id", and otherwise 0. */
static int familiarity(barge_text name, column_meaning meaning) {
    static const char *const words[MEANINGS] = {
        [MEANS_SOURCE] = "source src from origin node1 id1 vertex1 citing",
        [MEANS_TARGET] = "target dst dest destination to tgt trg node2 id2 vertex2 cited",
        [MEANS_WEIGHT] = "weight weights edgeweight",
        [MEANS_TYPE] = "type",
        [MEANS_ID] = "id vertex node",
        [MEANS_VERTEX] = "id vertex node name address url page host account",
        [MEANS_USER] = "user customer reviewer visitor buyer uid",
        [MEANS_ITEM] = "item movie product film book song track artist business game anime app iid",
        [MEANS_QUERY] = "query q qid question set seedset group topic",
        [MEANS_SEED] = "seed seeds entity passage document doc"};
    static const char *const endings[] = {"id",  "node", "nodeid", "vertex",  "vertexid", "name",
                                          "url", "page", "host",   "address", "idx",      "index"};
    if (name.size == 0 || is_digit(name.bytes[0])) return 0;
    const simple_name simple = simplify(name);
    if (barge_is_among(text_in(&simple), words[meaning])) return 2;
    if (meaning == MEANS_WEIGHT || meaning == MEANS_TYPE) return 0;
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        const size_t size = strlen(endings[i]);
        if (simple.size > size && strcmp(simple.bytes + simple.size - size, endings[i]) == 0 &&
            barge_is_among((barge_text){simple.bytes, simple.size - size}, words[meaning]))
            return 1;
    }
    return 0;
}

/* Keeps the first of the best matches. */
static void consider(column_match *best, int *best_score, uint32_t column, int score) {
    if (score == 0 || score < *best_score) return;
    best->has_equal = score == *best_score;
    if (score > *best_score) best->column = column;
    *best_score = score;
}

column_match barge_find_familiar(cell_list names, column_meaning meaning) {
    column_match best = {.column = NO_COLUMN};
    int best_score = 0;
    for (uint32_t column = 0; column < names.count; column++)
        consider(&best, &best_score, column, familiarity(cell_at(names, column), meaning));
    return best;
}

column_match barge_find_named(cell_list names, barge_text name) {
    column_match best = {.column = NO_COLUMN};
    int best_score = 0;
    for (uint32_t column = 0; column < names.count; column++) {
        const barge_text cell = cell_at(names, column);
        const bool is_alike = cell.size == name.size && strncasecmp(cell.bytes, name.bytes, name.size) == 0;
        consider(&best, &best_score, column, is_alike + barge_text_equal(cell, name));
    }
    return best;
}

static const struct end_words {
    const char *source, *target;
    pair_kind kind;
} end_words[] = {{"source", "destination", PAIR_WORDS},
                 {"source", "target", PAIR_WORDS},
                 {"src", "dst", PAIR_WORDS},
                 {"from", "to", PAIR_WORDS},
                 {"origin", "destination", PAIR_WORDS},
                 {"sender", "receiver", PAIR_WORDS},
                 {"sender", "recipient", PAIR_WORDS},
                 {"follower", "followee", PAIR_WORDS},
                 {"parent", "child", PAIR_WORDS},
                 {"subject", "object", PAIR_WORDS},
                 {"start", "end", PAIR_INTERVAL},
                 {"1", "2", PAIR_TWINS},
                 {"a", "b", PAIR_LETTERS},
                 {"i", "j", PAIR_LETTERS},
                 {"u", "v", PAIR_LETTERS}};

/* Whether putting the target's word in place of the source's turns one name into the other. */
static bool differ_in(const simple_name *source, const simple_name *target, const struct end_words *words) {
    const size_t source_size = strlen(words->source), target_size = strlen(words->target);
    if (source->size + target_size != target->size + source_size) return false;
    for (const char *word = source->bytes; (word = strstr(word, words->source)); word++) {
        const size_t before = (size_t)(word - source->bytes);
        const char *after = word + source_size;
        if (strncmp(source->bytes, target->bytes, before) != 0 ||
            strncmp(target->bytes + before, words->target, target_size) != 0 ||
            strcmp(target->bytes + before + target_size, after) != 0)
            continue;
        if (words->kind == PAIR_LETTERS) return *after == '\0' && (before == 0 || *word == 'a');
        if (words->kind != PAIR_TWINS) return true;
        /* The 1 must be the only digit: "p21" and "p22" are vertices. */
        return source->size > 1 && strcspn(source->bytes, "0123456789") == before && !strpbrk(after, "0123456789");
    }
    return false;
}

/* The usual names of the ends, where each is there once. Beside Source and Destination, Target is a link's window. */
static bool find_certain_pair(cell_list names, named_pair *pair) {
    const column_match source = barge_find_familiar(names, MEANS_SOURCE);
    if (source.column == NO_COLUMN || source.has_equal) return false;
    column_match target = barge_find_familiar(names, MEANS_TARGET);
    if (target.has_equal && is_word(cell_at(names, source.column), "source"))
        target = barge_find_named(names, text_of("destination"));
    *pair = (named_pair){.source = source.column, .target = target.column, .kind = PAIR_CERTAIN};
    return target.column != NO_COLUMN && !target.has_equal;
}

pair_list barge_find_pairs(cell_list names) {
    pair_list found = {.count = 0};
    if (find_certain_pair(names, &found.pairs[0])) {
        found.count = 1;
        return found;
    }
    simple_name simple[MOST_PAIRED_COLUMNS];
    const uint32_t count = (uint32_t)barge_min(names.count, MOST_PAIRED_COLUMNS);
    for (uint32_t column = 0; column < count; column++) simple[column] = simplify(cell_at(names, column));
    for (uint32_t source = 0; source < count; source++) {
        if (is_digit(simple[source].bytes[0])) continue;
        for (size_t i = 0; i < sizeof end_words / sizeof *end_words; i++) {
            if (!strstr(simple[source].bytes, end_words[i].source)) continue;
            for (uint32_t target = 0; target < count && found.count < MOST_PAIRS; target++)
                if (differ_in(&simple[source], &simple[target], &end_words[i]))
                    found.pairs[found.count++] =
                        (named_pair){.source = source, .target = target, .kind = end_words[i].kind};
        }
    }
    return found;
}

bool barge_names_row_numbers(barge_text name) {
    return name.size == 0 || starts_with(name, "Unnamed: 0") || barge_is_among(name, "index level_0 ...1");
}

/* Whether the name, less its digits and any word for an end, is one of `words` or ends in a long one. */
static bool has_stem(barge_text name, const char *words) {
    enum { SHORTEST_ENDING = 4 };
    simple_name simple = simplify(name);
    while (simple.size > 0 && is_digit(simple.bytes[simple.size - 1])) simple.size--;
    for (size_t start = 0; start == 0 || start + SHORTEST_ENDING <= simple.size; start++)
        if (barge_is_among((barge_text){simple.bytes + start, simple.size - start}, words)) return true;
    return false;
}

bool barge_names_time(barge_text name) {
    return !starts_with(name, "candidate") && has_stem(name, "time timestamp date year day ts createdat");
}

bool barge_names_measure(barge_text name) {
    return barge_names_time(name) ||
           has_stem(name, "count score weight value amount degree size length age pos position "
                          "rank freq lat lon lng latitude longitude x y z w t type class");
}
