/* Sorts pairs on all threads, by a radix sort from the most significant end.
 *
 * The threads scatter the pairs into buckets, and each bucket is then sorted by one thread (serial.c). Buckets that are
 * too large for that become the runs of the next level. All runs of a level are cut into pieces of about one size and
 * split together, so the threads stay busy however the keys are crowded. */
#include "runtime/runtime.h"
#include "serial.h"
#include "util/util.h"

#include <barge/detail/check.h>

enum {
    SMALLEST_PIECE = 1 << 15, /* many times its cursors, which one thread adds up */
    PIECES_PER_THREAD = 8,
    WORK_PER_PAIR = 8
};

/* Pairs that are in their final range, but not yet in order. */
typedef struct run {
    barge_range pairs;
    barge_range pieces;
    digit by;
} run;

typedef struct piece {
    const run *of;
    barge_range pairs;
    bounds seen;
    uint64_t cursors[MOST_BUCKETS];
} piece;

typedef struct sorter {
    barge_pair *pairs;
    size_t wanted;
    size_t piece_pairs; /* at most */
    int team;
    packing form;
    char *items; /* where the pairs are scattered to */
    run *runs, *next_runs;
    piece *pieces;
    size_t run_count, piece_count;
} sorter;

static size_t size_of(barge_range range) { return range.end - range.first; }

static void cut_into_pieces(sorter *work) {
    work->piece_count = 0;
    for (run *own = work->runs; own < work->runs + work->run_count; own++) {
        const size_t pieces = barge_divide_up(size_of(own->pairs), work->piece_pairs);
        own->pieces = (barge_range){.first = work->piece_count, .end = work->piece_count + pieces};
        for (size_t i = 0; i < pieces; i++) {
            const barge_range share = barge_range_even(size_of(own->pairs), i, pieces);
            piece *part = &work->pieces[work->piece_count++];
            part->of = own;
            part->pairs = (barge_range){.first = own->pairs.first + share.first, .end = own->pairs.first + share.end};
        }
    }
#pragma omp parallel for schedule(dynamic) num_threads(work->team)
    for (size_t i = 0; i < work->piece_count; i++) {
        piece *part = &work->pieces[i];
        part->seen = barge_sort_bounds(work->pairs + part->pairs.first, size_of(part->pairs));
    }
}

static bounds bounds_of(const sorter *work, const run *own) {
    bounds seen = no_bounds;
    for (size_t i = own->pieces.first; i < own->pieces.end; i++)
        seen = widen(seen, work->pieces[i].seen.low, work->pieces[i].seen.high);
    return seen;
}

SPECIALIZED void count_buckets(const sorter *work, piece *part, bool is_packed) {
    const digit by = part->of->by;
    const packing form = work->form;
    const barge_pair *end = work->pairs + part->pairs.end;
    memset(part->cursors, 0, by.buckets * sizeof *part->cursors);
    for (const barge_pair *pair = work->pairs + part->pairs.first; pair < end; pair++)
        part->cursors[bucket_of(by, item_of(*pair, form, is_packed), is_packed)]++;
}

/* Turns the pieces' counts into their places. It goes piece by piece, so that memory is read in order. */
static void place_buckets(const sorter *work, const run *own) {
    const size_t buckets = own->by.buckets;
    uint64_t next[MOST_BUCKETS] = {0};
    for (size_t i = own->pieces.first; i < own->pieces.end; i++)
        for (size_t bucket = 0; bucket < buckets; bucket++) next[bucket] += work->pieces[i].cursors[bucket];
    barge_scan(next, buckets, next);
    for (size_t i = own->pieces.first; i < own->pieces.end; i++) {
        uint64_t *cursors = work->pieces[i].cursors;
        for (size_t bucket = 0; bucket < buckets; bucket++) {
            const uint64_t size = cursors[bucket];
            cursors[bucket] = own->pairs.first + next[bucket];
            next[bucket] += size;
        }
    }
}

SPECIALIZED void scatter(const sorter *work, piece *part, bool is_packed) {
    const digit by = part->of->by;
    const packing form = work->form;
    char *items = work->items;
    const barge_pair *end = work->pairs + part->pairs.end;
    for (const barge_pair *pair = work->pairs + part->pairs.first; pair < end; pair++) {
        const barge_pair item = item_of(*pair, form, is_packed);
        store_item(items, part->cursors[bucket_of(by, item, is_packed)]++, item, is_packed);
    }
}

/* After the scatter, the cursors of a run's last piece are the ends of its buckets. */
static barge_range bucket_range(const sorter *work, const run *own, size_t bucket) {
    const uint64_t *ends = work->pieces[own->pieces.end - 1].cursors;
    return (barge_range){.first = bucket > 0 ? ends[bucket - 1] : own->pairs.first, .end = ends[bucket]};
}

/* Brings back the items in a piece's range. It sorts the small buckets that start there, and copies its share of the
 * large ones. */
static void finish_piece(const sorter *work, const piece *part) {
    const size_t bytes = item_bytes(work->form.is_packed), buckets = part->of->by.buckets;
    size_t bucket;
    BARGE_BISECT(bucket, 0, buckets, bucket_range(work, part->of, bucket).end <= part->pairs.first);
    for (; bucket < buckets; bucket++) {
        barge_range own = bucket_range(work, part->of, bucket);
        if (own.first >= part->pairs.end || own.first >= work->wanted) break;
        if (size_of(own) > work->piece_pairs) {
            own.first = barge_max(own.first, part->pairs.first);
            own.end = barge_min(own.end, part->pairs.end);
        } else if (own.first >= part->pairs.first) {
            barge_sort_items(work->items + own.first * bytes, work->pairs + own.first, size_of(own),
                             work->form.is_packed);
        } else {
            continue;
        }
        barge_sort_unpack(work->items + own.first * bytes, size_of(own), work->form, work->pairs + own.first);
    }
}

static void split_runs(const sorter *work) {
    const bool is_packed = work->form.is_packed;
    for (run *own = work->runs; own < work->runs + work->run_count; own++) {
        const bounds seen = bounds_of(work, own);
        const bounds of_items = {.low = item_of(seen.low, work->form, is_packed),
                                 .high = item_of(seen.high, work->form, is_packed)};
        own->by = choose_digit(of_items, DIGIT_BITS);
        BARGE_ASSERT(own->by.buckets <= MOST_BUCKETS);
    }
#pragma omp parallel num_threads(work->team)
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < work->piece_count; i++) {
            if (is_packed)
                count_buckets(work, &work->pieces[i], true);
            else
                count_buckets(work, &work->pieces[i], false);
        }
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < work->run_count; i++) place_buckets(work, &work->runs[i]);
            /* Neighbouring pieces write to the same cache lines, so a thread takes several. */
#pragma omp for schedule(static)
        for (size_t i = 0; i < work->piece_count; i++) {
            if (is_packed)
                scatter(work, &work->pieces[i], true);
            else
                scatter(work, &work->pieces[i], false);
        }
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < work->piece_count; i++) finish_piece(work, &work->pieces[i]);
    }
}

static void list_large_buckets(sorter *work) {
    run *found = work->next_runs;
    size_t count = 0;
    for (const run *own = work->runs; own < work->runs + work->run_count; own++) {
        if (own->by.buckets == 1) continue; /* all are equal */
        for (size_t bucket = 0; bucket < own->by.buckets; bucket++) {
            const barge_range pairs = bucket_range(work, own, bucket);
            if (size_of(pairs) > work->piece_pairs && pairs.first < work->wanted) found[count++].pairs = pairs;
        }
    }
    work->next_runs = work->runs;
    work->runs = found;
    work->run_count = count;
}

bool barge_sort(barge_context *context, barge_pair *pairs, size_t count, size_t wanted) {
    if (count <= SMALLEST_PIECE) {
        BARGE_SCOPED barge_pair *spare = barge_allocate(context, count, sizeof *spare);
        if (spare) barge_sort_serially(pairs, spare, count);
        return spare != NULL;
    }
    const int team = barge_team(context, count * WORK_PER_PAIR);
    const size_t piece_pairs = barge_max(count / (PIECES_PER_THREAD * (size_t)team), SMALLEST_PIECE);
    /* A run is larger than a piece, and has at most one piece that is not full. */
    const size_t most_runs = count / piece_pairs;
    BARGE_SCOPED run *runs = barge_allocate(context, 2 * most_runs, sizeof *runs);
    BARGE_SCOPED piece *pieces = barge_allocate(context, 2 * most_runs, sizeof *pieces);
    if (!runs || !pieces) return false;
    barge_touch(context, pieces);
    sorter work = {.pairs = pairs,
                   .wanted = wanted,
                   .piece_pairs = piece_pairs,
                   .team = team,
                   .runs = runs,
                   .next_runs = runs + most_runs,
                   .pieces = pieces,
                   .run_count = 1};
    runs[0].pairs = (barge_range){.first = 0, .end = count};
    cut_into_pieces(&work);
    work.form = choose_packing(bounds_of(&work, &runs[0]));
    work.items = barge_allocate(context, count, item_bytes(work.form.is_packed));
    if (!work.items) return false;
    barge_touch(context, work.items);
    for (;;) {
        split_runs(&work);
        list_large_buckets(&work);
        if (work.run_count == 0) break;
        cut_into_pieces(&work);
    }
    barge_free_on_team(context, work.items);
    return true;
}
