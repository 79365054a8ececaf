#include "top.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/exchange.h>

#include <math.h>

/* After a check has failed, the bound must fall by what the narrowest gap lacked, but by no more than the first factor,
 * since that gap may have been narrow by chance. Scores that are exactly equal are seldom so by chance. */
#define MOST_FALL_BETWEEN_CHECKS 1e2
#define FALL_AFTER_A_TIE 1e4

top_rows barge_top_create(const barge_graph *graph, size_t top) {
    const size_t capacity = barge_clamp(barge_graph_summarize(graph).vertices, 1, top);
    top_rows made = {.capacity = capacity};
    made.kept = barge_allocate(barge_graph_context(graph), capacity, sizeof *made.kept);
    barge_top_clear(&made);
    return made;
}

void barge_top_release(top_rows *top) { barge_free(top->kept); }

void barge_top_clear(top_rows *top) {
    top->count = 0;
    top->next_score = -INFINITY;
    top->next_limit = -INFINITY;
}

static bool is_below(const candidate *a, const candidate *b) {
    return a->row.score < b->row.score || (a->row.score == b->row.score && a->row.id > b->row.id);
}

/* Puts `moved` in the place of the heap's first. */
static void sift_down(candidate *heap, size_t count, candidate moved) {
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        if (child + 1 < count && is_below(&heap[child + 1], &heap[child])) child++;
        if (!is_below(&heap[child], &moved)) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moved;
}

void barge_top_leave_out(top_rows *top, double score, double limit) {
    if (score > top->next_score) top->next_score = score;
    if (limit > top->next_limit) top->next_limit = limit;
}

void barge_top_widen(top_rows *top, double more) {
    for (size_t i = 0; i < top->count; i++) top->kept[i].radius += more;
    if (top->next_score > -INFINITY) top->next_limit += more;
}

void barge_top_offer(top_rows *top, candidate offered) {
    candidate *heap = top->kept;
    if (top->count < top->capacity) {
        size_t at = top->count++;
        for (; at > 0 && is_below(&offered, &heap[(at - 1) / 2]); at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
        heap[at] = offered;
        return;
    }
    const bool is_kept = is_below(&heap[0], &offered);
    const candidate dropped = is_kept ? heap[0] : offered;
    if (is_kept) sift_down(heap, top->count, offered);
    barge_top_leave_out(top, dropped.row.score, dropped.row.score + dropped.radius);
}

void barge_top_sort(top_rows *top) {
    for (size_t count = top->count; count > 1; count--) {
        const candidate lowest = top->kept[0];
        sift_down(top->kept, count - 1, top->kept[count - 1]);
        top->kept[count - 1] = lowest;
    }
}

bool barge_top_is_proved(const top_rows *top, double error_bound, double *next_check) {
    bool is_proved = true;
    double fall = 1;
    for (size_t i = 0; i < top->count; i++) {
        const candidate *upper = &top->kept[i];
        const bool is_last = i + 1 == top->count;
        if (is_last && top->next_score == -INFINITY) break;
        const double score = is_last ? top->next_score : upper[1].row.score;
        const double radius = is_last ? top->next_limit - top->next_score : upper[1].radius;
        const double gap = upper->row.score - score;
        const double needed = fmin(error_bound, upper->radius + radius);
        if (gap > needed) continue;
        is_proved = false;
        fall = fmax(fall, gap > 0 ? fmin(needed / gap, MOST_FALL_BETWEEN_CHECKS) : FALL_AFTER_A_TIE);
    }
    /* A little further, so that the next check is not wasted on a gap that has narrowed. */
    *next_check = 0.9 * error_bound / fall;
    return is_proved;
}

static void offer_slots(const barge_graph *graph, const ranking *scores, barge_range slots, top_rows *top) {
    const uint64_t *ids = barge_graph_ids(graph);
    const uint32_t rank = (uint32_t)barge_rank(barge_graph_context(graph));
    for (uint64_t slot = slots.first; slot < slots.end; slot++) {
        const double value = scores->values ? scores->values[slot] : 0;
        /* No exact score is negative, so this only lowers the error. */
        const double score = value > 0 ? value : 0;
        if (score < top->next_score) continue;
        if ((scores->only && !scores->only[slot]) || (scores->is_excluded && scores->is_excluded[slot])) continue;
        const barge_ranked row = {.id = ids[slot], .address = {.rank = rank, .slot = (uint32_t)slot}, .score = score};
        barge_top_offer(top, (candidate){.row = row, .radius = INFINITY});
    }
}

static barge_status merge_ranks(barge_context *context, top_rows *top) {
    double next[] = {top->next_score, top->next_limit};
    BARGE_TRY(barge_reduce(context, next, 2, BARGE_DOUBLE, BARGE_MAX));
    uint64_t count = top->count;
    BARGE_TRY(barge_reduce(context, &count, 1, BARGE_UINT64, BARGE_SUM));
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_allgather(context, top->kept, top->count * sizeof *top->kept, &received, NULL));
    barge_top_clear(top);
    barge_top_leave_out(top, next[0], next[1]);
    for (uint64_t i = 0; i < count; i++) barge_top_offer(top, ((const candidate *)received)[i]);
    return BARGE_OK;
}

barge_status barge_top_finish(barge_context *context, top_rows *top) {
    if (barge_ranks(context) > 1) BARGE_TRY(merge_ranks(context, top));
    barge_top_sort(top);
    return BARGE_OK;
}

barge_status barge_top_select(const barge_graph *graph, const ranking *scores, top_rows *top) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    const int parts = barge_team(context, slots);
    const size_t room = barge_clamp(barge_divide_up(slots, (uint64_t)parts), 1, top->capacity);
    BARGE_SCOPED candidate *kept = barge_allocate(context, (size_t)parts * room, sizeof *kept);
    BARGE_TRY(barge_agree(context, "selecting the highest scores"));
    barge_top_clear(top);
#pragma omp parallel for ordered schedule(static) num_threads(parts)
    for (int part = 0; part < parts; part++) {
        top_rows own = {.kept = kept + (size_t)part * room, .capacity = room};
        barge_top_clear(&own);
        offer_slots(graph, scores, barge_range_even(slots, (uint64_t)part, (uint64_t)parts), &own);
        /* One part at a time. A critical section would be a lock of the whole process. */
#pragma omp ordered
        {
            for (size_t i = 0; i < own.count; i++) barge_top_offer(top, own.kept[i]);
            barge_top_leave_out(top, own.next_score, own.next_limit);
        }
    }
    return barge_top_finish(context, top);
}
