/* Turns out-links into in-links: add_outlinks [VERTICES]. Vertex v lives in slot v / ranks of rank v % ranks. */
#include <barge/barge.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct link_list {
    uint64_t *sources;
    size_t count, capacity;
} link_list;

typedef struct web {
    uint64_t vertices, rank, ranks;
    link_list *in_links; /* per slot */
} web;

/* Stands in for a crawl: a page links to the ten after it, and every thousandth to the thousand after it. */
static barge_status send_out_links(barge_outbox *outbox, uint64_t slot, void *user) {
    const web *pages = user;
    const uint64_t source = slot * pages->ranks + pages->rank, links = source % 1000 == 0 ? 1000 : 10;
    for (uint64_t link = 1; link <= links; link++) {
        const uint64_t destination = (source + link) % pages->vertices;
        const barge_address to = {(uint32_t)(destination % pages->ranks), (uint32_t)(destination / pages->ranks)};
        barge_send(outbox, to, &source, sizeof source);
    }
    return BARGE_OK;
}

/* Runs on all threads at once, but no two get the same slot, so it needs no locks. */
static barge_status add_outlinks(barge_batch batch, void *user) {
    for (barge_record record; barge_batch_next(&batch, &record);) {
        link_list *list = &((web *)user)->in_links[record.slot];
        if (list->count == list->capacity) {
            list->capacity = 2 * list->capacity + 16;
            uint64_t *larger = realloc(list->sources, list->capacity * sizeof *larger);
            if (!larger) return BARGE_ERROR_MEMORY;
            list->sources = larger;
        }
        list->sources[list->count++] = *(const uint64_t *)record.data;
    }
    return BARGE_OK;
}

static barge_status invert(barge_context *context, void *user) {
    web pages = {*(uint64_t *)user, (uint64_t)barge_rank(context), (uint64_t)barge_ranks(context), NULL};
    const uint32_t slots = (uint32_t)((pages.vertices + pages.ranks - 1 - pages.rank) / pages.ranks);
    pages.in_links = barge_allocate_zeroed(context, slots, sizeof(link_list));
    const barge_mailbox_spec spec = {
        .record_size = sizeof(uint64_t), .by_slot = true, .slots = slots, .handler = add_outlinks, .user = &pages};
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_mailbox_create(context, &spec, &mailbox);
    if (status == BARGE_OK) {
        barge_mailbox_produce(mailbox, slots, send_out_links, &pages);
        status = barge_flush(mailbox);
    }
    barge_mailbox_destroy(mailbox);

    uint64_t links = 0;
    for (uint32_t slot = 0; pages.in_links && slot < slots; slot++) {
        links += pages.in_links[slot].count;
        free(pages.in_links[slot].sources);
    }
    barge_free(pages.in_links);
    if (status == BARGE_OK) status = barge_reduce(context, &links, 1, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_OK && pages.rank == 0)
        printf("%" PRIu64 " vertices have %" PRIu64 " in-links\n", pages.vertices, links);
    return status;
}

int main(int count, char **arguments) {
    uint64_t vertices = count > 1 ? strtoull(arguments[1], NULL, 10) : 100000;
    return barge_run(NULL, invert, &vertices, barge_print_error) != BARGE_OK;
}
