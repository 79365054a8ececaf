/* Sends edges, or declared vertices, to the owners of their sources. They travel in the records of a page (pages.h),
 * packed for the highest id of all ranks. Most pages have a single owner, since their sources are a short range. */
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/mailbox.h>

typedef struct shipment {
    const graph_build *build;
    edge_store *store;
    const page_list *pages;
    barge_range staying; /* pages that hold only this rank's edges */
    record_format format;
} shipment;

static uint32_t owner_of(const graph_build *build, uint64_t source) {
    return barge_range_owner(build->first_ids, (uint32_t)barge_ranks(build->context), source);
}

/* The owners of the lowest and the highest source that a page could have. */
static uint32_t first_owner(const graph_build *build, const edge_page *page, unsigned bits) {
    return is_wide(page) ? 0 : owner_of(build, (uint64_t)page->first_source >> bits << bits);
}

static uint32_t last_owner(const graph_build *build, const edge_page *page, unsigned bits) {
    return owner_of(build, is_wide(page) ? UINT64_MAX : page->first_source | (((uint64_t)1 << bits) - 1));
}

static barge_range find_staying_pages(const graph_build *build, const page_list *list) {
    const uint32_t rank = (uint32_t)barge_rank(build->context);
    const edge_page *pages = list->pages;
    size_t narrow;
    BARGE_BISECT(narrow, 0, list->count, !is_wide(&pages[narrow]));
    size_t first;
    BARGE_BISECT(first, 0, narrow, first_owner(build, &pages[first], list->bin_bits) < rank);
    size_t end;
    BARGE_BISECT(end, first, narrow, last_owner(build, &pages[end], list->bin_bits) <= rank);
    return (barge_range){.first = first, .end = end};
}

/* It is inlined so that a wide record's `size` is a constant. */
static inline __attribute__((always_inline)) barge_status
send_each(const shipment *goods, barge_outbox *outbox, const page_reader *page, record_format format, size_t size) {
    for (size_t i = 0; i < page->count; i++) {
        prefetch_following(page, page->records + i * page->stride);
        const barge_edge edge = edge_at(page, i);
        const double weight = format.weighted ? weight_at(page, i) : 0;
        char record[WIDE_ID_BYTES + sizeof weight];
        write_record(record, format, edge, &weight, 0);
        BARGE_TRY(barge_send(outbox, (barge_address){.rank = owner_of(goods->build, edge.source)}, record, size));
    }
    return BARGE_OK;
}

/* For narrow records. */
static barge_status send_all(const shipment *goods, barge_outbox *outbox, page_reader page, uint32_t owner) {
    record_format format = goods->format;
    format.wide = false;
    char records[2 * MOST_PAGE_BYTES + sizeof(uint64_t)]; /* which are at most twice as long as the page's own */
    char *next = records;
    for (size_t i = 0; i < page.count; i++) {
        prefetch_following(&page, page.records + i * page.stride);
        const double weight = format.weighted ? weight_at(&page, i) : 0;
        next = write_record(next, format, edge_at(&page, i), &weight, 0);
    }
    return barge_send_array(outbox, owner, records, page.count);
}

/* Each rank starts with the pages after its own, so that they do not all send to the same one. */
static barge_status send_page(barge_outbox *outbox, uint64_t item, void *user) {
    const shipment *goods = user;
    const size_t index = (goods->staying.end + item) % goods->pages->count;
    const edge_page *stored = &goods->pages->pages[index];
    const page_reader page = reader_of(goods->pages, index);
    const record_format format = goods->format;
    const uint32_t owner = first_owner(goods->build, stored, stored->source_bits);
    barge_status status;
    if (format.wide && !format.weighted)
        status = send_each(goods, outbox, &page, format, WIDE_ID_BYTES);
    else if (format.wide || owner != last_owner(goods->build, stored, stored->source_bits))
        status = send_each(goods, outbox, &page, format, record_bytes(format.id_bytes, format.weighted));
    else
        status = send_all(goods, outbox, page, owner);
    /* What arrives takes the place of what has left. */
    barge_page_discard(goods->pages, index);
    return status;
}

static barge_status store_arrivals(barge_batch batch, void *user) {
    const shipment *goods = user;
    const size_t size = batch.framing.record_size;
    edge_page page = {.source_bits = (uint8_t)goods->format.source_bits, .id_bytes = (uint8_t)goods->format.id_bytes};
    const page_list list = {.pages = &page, .count = 1, .weighted = goods->format.weighted};
    while (batch.next < batch.end) {
        page.count = (uint16_t)(barge_min((size_t)(batch.end - batch.next), MOST_PAGE_BYTES) / size);
        page.records = batch.next;
        batch.next += page.count * size;
        unpacked_page arrived;
        barge_page_unpack(&list, 0, &arrived);
        if (!barge_store_append(goods->store, batch.worker, arrived.edges, arrived.weights, arrived.count))
            return BARGE_ERROR_MEMORY;
    }
    return BARGE_OK;
}

static record_format format_for(uint64_t highest_id, bool weighted) {
    if (highest_id > UINT32_MAX) return (record_format){.wide = true, .weighted = weighted, .id_bytes = WIDE_ID_BYTES};
    const unsigned bits = barge_bit_width(highest_id);
    return (record_format){.weighted = weighted,
                           .source_bits = bits,
                           .id_bytes = barge_max(barge_divide_up(2 * (uint64_t)bits, 8), FEWEST_ID_BYTES)};
}

barge_status barge_build_send_to_owners(const graph_build *build, edge_store *store, page_list *pages) {
    shipment goods = {.build = build,
                      .store = store,
                      .pages = pages,
                      .staying = find_staying_pages(build, pages),
                      .format = format_for(build->highest_id, store->kind.weighted)};
    barge_store_rewrite(pages, goods.staying, store, NULL, NULL);
    const barge_mailbox_spec spec = {.record_size = record_bytes(goods.format.id_bytes, goods.format.weighted),
                                     .handler = store_arrivals,
                                     .user = &goods};
    BARGE_TRY(barge_post(build->context, &spec, pages->count - (goods.staying.end - goods.staying.first), send_page));
    barge_store_take(store, pages);
    return barge_agree(build->context, "barge_builder_finish");
}
