#include "pages.h"

#include <barge/memory.h>

void barge_page_unpack(const page_list *list, size_t index, unpacked_page *unpacked) {
    const page_reader page = reader_of(list, index);
    unpacked->count = page.count;
    barge_edge *next = unpacked->edges;
    if (is_wide(&list->pages[index]))
        FOR_EACH_RECORD(record, &page, memcpy(next++, record, sizeof *next));
    else
        FOR_EACH_RECORD(record, &page,
                        *next++ = (barge_edge){.source = page.first_source + source_offset_in(&page, record),
                                               .target = target_in(&page, record)});
    if (list->weighted)
        for (size_t i = 0; i < page.count; i++) unpacked->weights[i] = weight_at(&page, i);
}

void barge_page_discard(const page_list *list, size_t index) {
    barge_slab_let_go(list->pool, list->pages[index].slab);
    list->pages[index].slab = NULL;
}

void barge_page_consume(const page_list *list, size_t index, unpacked_page *unpacked) {
    barge_page_unpack(list, index, unpacked);
    barge_page_discard(list, index);
}

void barge_pages_release(page_list *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->pages[i].slab) barge_page_discard(list, i);
    barge_free(list->pages);
    *list = (page_list){.lowest_id = UINT64_MAX};
}
