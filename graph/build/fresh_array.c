#include "fresh_array.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>

#include <sched.h>

enum { UNTOUCHED, CLAIMED, TOUCHED };

fresh_array barge_fresh_array(barge_context *context, void *items, size_t count, size_t size) {
    const size_t pages = items ? count * size / BARGE_HUGE_PAGE + 2 : 0;
    return (fresh_array){
        .items = items, .item_size = size, .states = barge_allocate_zeroed(context, pages, sizeof(atomic_uchar))};
}

void barge_fresh_release(fresh_array *array) { barge_free((void *)array->states); }

/* Offsets here count from the start of the array's first huge page. */
static size_t offset_of(const fresh_array *array, uint64_t item) {
    return (uintptr_t)array->items % BARGE_HUGE_PAGE + item * array->item_size;
}

static barge_range pages_of(const fresh_array *array, barge_range run) {
    if (run.first == run.end) return (barge_range){0};
    return (barge_range){.first = offset_of(array, run.first) / BARGE_HUGE_PAGE,
                         .end = barge_divide_up(offset_of(array, run.end), BARGE_HUGE_PAGE)};
}

void barge_fresh_touch(const fresh_array *array, const barge_range *runs, size_t count) {
    const size_t start = offset_of(array, 0);
    for (size_t i = 0; i < count; i++) {
        const barge_range pages = pages_of(array, runs[i]);
        for (size_t page = pages.first; page < pages.end; page++) {
            unsigned char state = array->states[page];
            if (state != UNTOUCHED || !atomic_compare_exchange_strong(&array->states[page], &state, CLAIMED)) continue;
            array->items[barge_max(page * BARGE_HUGE_PAGE, start) - start] = 0;
            array->states[page] = TOUCHED;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const barge_range pages = pages_of(array, runs[i]);
        for (size_t page = pages.first; page < pages.end; page++)
            while (array->states[page] != TOUCHED) sched_yield();
    }
}
