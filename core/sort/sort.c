/* Sorts pairs by a radix sort from the most significant end. Each level spreads the range that is really present over
 * its buckets, so crowded keys and long ties cost one more level rather than eight. Small buckets are left to one
 * insertion sort over the whole level. */
#include "runtime/runtime.h"
#include "serial.h"
#include "util/util.h"

#include <barge/detail/check.h>

#include <string.h>

enum {
    DIGIT_BITS = 11, /* the cursors of so many buckets fit the first-level cache */
    MOST_BUCKETS = 1 << DIGIT_BITS,
    INSERTION_LIMIT = 24,
    PARALLEL_FROM = 1 << 15,
    WORK_PER_PAIR = 8
};

typedef struct bounds {
    barge_pair low, high;
} bounds;

/* How one level maps pairs to buckets. */
typedef struct digit {
    bool of_value; /* since all keys are equal */
    uint64_t low;
    unsigned shift;
    size_t buckets; /* 1 if all pairs are equal */
} digit;

static const bounds no_bounds = {.low = {UINT64_MAX, UINT64_MAX}, .high = {0, 0}};

static bounds widen(bounds seen, barge_pair low, barge_pair high) {
    return (bounds){.low = {barge_min(seen.low.key, low.key), barge_min(seen.low.value, low.value)},
                    .high = {barge_max(seen.high.key, high.key), barge_max(seen.high.value, high.value)}};
}

static bounds find_bounds(const barge_pair *pairs, size_t count) {
    bounds seen = no_bounds;
    for (size_t i = 0; i < count; i++) seen = widen(seen, pairs[i], pairs[i]);
    return seen;
}

static digit choose_digit(bounds seen, size_t count) {
    const bool of_value = seen.low.key == seen.high.key;
    const uint64_t low = of_value ? seen.low.value : seen.low.key;
    const uint64_t span = (of_value ? seen.high.value : seen.high.key) - low;
    const unsigned bits = (unsigned)barge_min(barge_bit_width(count) + 1, DIGIT_BITS);
    const unsigned shift = barge_bit_width(span >> bits);
    BARGE_ASSERT(span >> shift < MOST_BUCKETS);
    return (digit){.of_value = of_value, .low = low, .shift = shift, .buckets = (size_t)(span >> shift) + 1};
}

static inline size_t bucket_of(digit by, barge_pair pair) {
    return (size_t)(((by.of_value ? pair.value : pair.key) - by.low) >> by.shift);
}

static void count_buckets(const barge_pair *pairs, size_t count, digit by, uint64_t *sizes) {
    memset(sizes, 0, by.buckets * sizeof *sizes);
    for (size_t i = 0; i < count; i++) sizes[bucket_of(by, pairs[i])]++;
}

static void scatter(const barge_pair *pairs, size_t count, digit by, uint64_t *cursors, barge_pair *into) {
    for (size_t i = 0; i < count; i++) into[cursors[bucket_of(by, pairs[i])]++] = pairs[i];
}

/* Linear when the pairs are nearly in order. `from` and `into` may be the same. */
static void insert_all(const barge_pair *from, size_t count, barge_pair *into) {
    for (size_t i = 0; i < count; i++) {
        const barge_pair pair = from[i];
        size_t place = i;
        for (; place > 0 && barge_pair_less(pair, into[place - 1]); place--) into[place] = into[place - 1];
        into[place] = pair;
    }
}

/* Not inlined, so that the cursors leave the stack before the next level begins. A thread may have little of it. */
__attribute__((noinline)) static void split_serially(const barge_pair *pairs, size_t count, digit by,
                                                     barge_pair *into) {
    uint64_t cursors[MOST_BUCKETS];
    count_buckets(pairs, count, by, cursors);
    barge_scan(cursors, by.buckets, cursors);
    scatter(pairs, count, by, cursors, into);
}

/* Sorts `pairs` into `result`, which is either `pairs` or `spare`. */
static void sort_serially(barge_pair *pairs, barge_pair *spare, size_t count, barge_pair *result) {
    const digit by = count > INSERTION_LIMIT ? choose_digit(find_bounds(pairs, count), count) : (digit){.buckets = 1};
    if (by.buckets == 1) {
        insert_all(pairs, count, result);
        return;
    }
    split_serially(pairs, count, by, spare);
    /* `start` is always a bucket's first pair. The bucket is large if it reaches the pair INSERTION_LIMIT further on.
     */
    for (size_t start = 0; start + INSERTION_LIMIT < count;) {
        size_t next = start + INSERTION_LIMIT;
        const size_t bucket = bucket_of(by, spare[next]);
        if (bucket == bucket_of(by, spare[start])) {
            while (next < count && bucket_of(by, spare[next]) == bucket) next++;
            sort_serially(spare + start, pairs + start, next - start, spare + start);
        } else {
            while (bucket_of(by, spare[next - 1]) == bucket) next--;
        }
        start = next;
    }
    insert_all(spare, count, result);
}

void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count) {
    sort_serially(pairs, spare, count, pairs);
}

typedef struct sorter {
    barge_context *context;
    size_t parts;      /* one for each thread of the team */
    uint64_t *cursors; /* MOST_BUCKETS for each part */
    bounds *seen;      /* per part */
} sorter;

/* Scatters `pairs` into `spare` on all threads, and returns the number of buckets, whose bounds are in `starts`. */
static size_t split_in_parallel(sorter team, const barge_pair *pairs, barge_pair *spare, size_t count,
                                uint64_t *starts) {
    digit by = {0};
#pragma omp parallel num_threads(team.parts)
    {
#pragma omp for
        for (size_t part = 0; part < team.parts; part++) {
            const barge_range own = barge_range_even(count, part, team.parts);
            team.seen[part] = find_bounds(pairs + own.first, own.end - own.first);
        }
#pragma omp single
        {
            bounds seen = no_bounds;
            for (size_t part = 0; part < team.parts; part++)
                seen = widen(seen, team.seen[part].low, team.seen[part].high);
            by = choose_digit(seen, count);
        }
#pragma omp for
        for (size_t part = 0; part < team.parts; part++) {
            const barge_range own = barge_range_even(count, part, team.parts);
            count_buckets(pairs + own.first, own.end - own.first, by, team.cursors + part * MOST_BUCKETS);
        }
#pragma omp single
        barge_scan_parts(team.cursors, team.parts, MOST_BUCKETS, by.buckets, starts);
#pragma omp for nowait
        for (size_t part = 0; part < team.parts; part++) {
            const barge_range own = barge_range_even(count, part, team.parts);
            scatter(pairs + own.first, own.end - own.first, by, team.cursors + part * MOST_BUCKETS, spare);
        }
    }
    return by.buckets;
}

/* Each bucket goes to one thread, but for those so crowded that they would hold up the others. */
static bool sort_in_parallel(sorter team, barge_pair *pairs, barge_pair *spare, size_t count, size_t wanted,
                             barge_pair *result) {
    BARGE_SCOPED uint64_t *starts = barge_allocate(team.context, MOST_BUCKETS + 1, sizeof *starts);
    if (!starts) return false;
    size_t buckets = split_in_parallel(team, pairs, spare, count, starts);
    if (buckets == 1) return true; /* all are equal, and both arrays hold them */
    while (buckets > 0 && starts[buckets - 1] >= wanted) buckets--;
    const size_t crowded = barge_max(count / (4 * team.parts), PARALLEL_FROM);
#pragma omp parallel for schedule(dynamic) num_threads(team.parts)
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = starts[bucket], size = starts[bucket + 1] - start;
        if (size <= crowded) sort_serially(spare + start, pairs + start, size, result + start);
    }
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = starts[bucket], size = starts[bucket + 1] - start;
        if (size <= crowded) continue;
        if (!sort_in_parallel(team, spare + start, pairs + start, size, wanted - start, result + start)) return false;
    }
    return true;
}

bool barge_sort(barge_context *context, barge_pair *pairs, size_t count, size_t wanted) {
    BARGE_SCOPED barge_pair *spare = barge_allocate(context, count, sizeof *spare);
    if (!spare) return false;
    if (count < PARALLEL_FROM) {
        sort_serially(pairs, spare, count, pairs);
        return true;
    }
    const size_t parts = (size_t)barge_team(context, count * WORK_PER_PAIR);
    BARGE_SCOPED uint64_t *cursors = barge_allocate(context, parts * MOST_BUCKETS, sizeof *cursors);
    BARGE_SCOPED bounds *seen = barge_allocate(context, parts, sizeof *seen);
    if (!cursors || !seen) return false;
    const sorter team = {.context = context, .parts = parts, .cursors = cursors, .seen = seen};
    return sort_in_parallel(team, pairs, spare, count, wanted, pairs);
}
