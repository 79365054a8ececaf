/* add_outlinks mailbox|alltoallv|messages VERTICES LINKS: times one way of turning out-links into in-links, under
 * mpirun. All three start from the same lists, use one thread and append with the same code; the result is then
 * verified. */
#include "runtime/runtime.h"

#include <barge/barge.h>
#include <barge/detail/numbers.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_LINKS = 10, MOST_LINKS = 1000000, BUDGET_BYTES = 8 << 20, LINKS_TAG = 1, DONE_TAG = 2 };

typedef struct link_pair {
    uint32_t slot, source;
} link_pair;

typedef struct in_link {
    uint32_t source, previous;
} in_link;

/* Vertex v lives in slot v / ranks of rank v % ranks. A slot's in-links are a chain from its `newest`. */
typedef struct web {
    barge_context *context;
    uint32_t rank, ranks, slots;
    uint64_t *starts;
    uint32_t *destinations;
    uint32_t *newest, in_count;
    in_link *in_links;
    uint64_t checksum;
} web;

static void *must(void *memory) {
    if (!memory) abort();
    return memory;
}

/* Memory comes from Barge for every method, so all have huge pages. */
static void *touched(web *pages, size_t count, size_t size) {
    return memset(must(barge_allocate(pages->context, count, size)), 0, count * size);
}

static uint64_t link_hash(uint64_t source, uint64_t destination) { return barge_mix(source << 32 | destination); }

/* Out-degrees follow a power law from 10 up, with the mean that gives `links`; vertex 0 has the million. */
static void crawl(web *pages, uint64_t vertices, uint64_t links) {
    const double mean = (double)links / (double)vertices + 0.5, exponent = 1 - FEWEST_LINKS / mean;
    pages->slots = (uint32_t)((vertices + pages->ranks - 1 - pages->rank) / pages->ranks);
    pages->starts = touched(pages, (size_t)pages->slots + 1, sizeof(uint64_t));
    for (uint64_t slot = 0, source = pages->rank; slot < pages->slots; slot++, source += pages->ranks) {
        const double degree = FEWEST_LINKS * pow((double)(barge_mix(source) >> 11) * 0x1p-53, -exponent);
        pages->starts[slot + 1] = pages->starts[slot] + (uint64_t)fmin(degree, MOST_LINKS);
    }
    pages->destinations = touched(pages, pages->starts[pages->slots], sizeof(uint32_t));
    for (uint64_t slot = 0, source = pages->rank; slot < pages->slots; slot++, source += pages->ranks) {
        for (uint64_t link = pages->starts[slot]; link < pages->starts[slot + 1]; link++) {
            pages->destinations[link] = (uint32_t)(link_hash(source, link) % vertices);
            pages->checksum += link_hash(source, pages->destinations[link]);
        }
    }
    pages->newest = touched(pages, pages->slots, sizeof(uint32_t));
    pages->in_links = touched(pages, (links + links / 4) / pages->ranks + 2 * (size_t)MOST_LINKS, sizeof(in_link));
}

static inline void append(web *pages, uint32_t slot, uint32_t source) {
    pages->in_links[++pages->in_count] = (in_link){source, pages->newest[slot]};
    pages->newest[slot] = pages->in_count;
}

static void append_all(web *pages, const link_pair *pairs, size_t count) {
    web local = *pages;
    for (size_t i = 0; i < count; i++) append(&local, pairs[i].slot, pairs[i].source);
    pages->in_count = local.in_count;
}

static barge_status send_out_links(barge_outbox *outbox, uint64_t slot, void *user) {
    const web *pages = user;
    const uint32_t ranks = pages->ranks, source = (uint32_t)slot * ranks + pages->rank;
    for (const uint32_t *link = pages->destinations + pages->starts[slot],
                        *end = pages->destinations + pages->starts[slot + 1];
         link < end; link++)
        barge_send(outbox, (barge_address){*link % ranks, *link / ranks}, &source, sizeof source);
    return BARGE_OK;
}

static barge_status add_outlinks(barge_batch batch, void *user) {
    web local = *(web *)user;
    for (barge_record record; barge_batch_next(&batch, &record);)
        append(&local, record.slot, *(const uint32_t *)record.data);
    ((web *)user)->in_count = local.in_count;
    return BARGE_OK;
}

static void by_mailbox(web *pages) {
    const barge_mailbox_spec spec = {sizeof(uint32_t), true, pages->slots, BUDGET_BYTES, add_outlinks, pages};
    barge_mailbox *mailbox = NULL;
    if (barge_mailbox_create(pages->context, &spec, &mailbox) != BARGE_OK) abort();
    barge_mailbox_produce(mailbox, pages->slots, send_out_links, pages);
    if (barge_flush(mailbox) != BARGE_OK) abort();
    barge_mailbox_destroy(mailbox);
}

/* Groups the links of slots `first` to `end` by owner, and sets each owner's count and start. */
static void pack(const web *pages, uint32_t first, uint32_t end, link_pair *packed, int *counts, int *starts) {
    const uint32_t ranks = pages->ranks, *destinations = pages->destinations;
    memset(counts, 0, ranks * sizeof *counts);
    for (uint64_t link = pages->starts[first]; link < pages->starts[end]; link++) counts[destinations[link] % ranks]++;
    for (uint32_t rank = 0; rank < ranks; rank++) starts[rank] = rank ? starts[rank - 1] + counts[rank - 1] : 0;
    for (uint32_t slot = first, source = first * ranks + pages->rank; slot < end; slot++, source += ranks)
        for (uint64_t link = pages->starts[slot], last = pages->starts[slot + 1]; link < last; link++)
            packed[starts[destinations[link] % ranks]++] = (link_pair){destinations[link] / ranks, source};
    for (uint32_t rank = 0; rank < ranks; rank++) starts[rank] -= counts[rank];
}

static void by_alltoallv(web *pages) {
    const size_t ranks = pages->ranks;
    int *counts = touched(pages, 4 * ranks, sizeof(int)), *starts = counts + ranks;
    int *in_counts = starts + ranks, *in_starts = in_counts + ranks, total = 0;
    link_pair *packed = must(barge_allocate(pages->context, pages->starts[pages->slots], sizeof *packed));
    pack(pages, 0, pages->slots, packed, counts, starts);
    MPI_Alltoall(counts, 1, MPI_INT, in_counts, 1, MPI_INT, MPI_COMM_WORLD);
    for (size_t rank = 0; rank < ranks; total += in_counts[rank++]) in_starts[rank] = total;
    link_pair *received = must(barge_allocate(pages->context, (size_t)total, sizeof *received));
    MPI_Alltoallv(packed, counts, starts, MPI_UINT64_T, received, in_counts, in_starts, MPI_UINT64_T, MPI_COMM_WORLD);
    append_all(pages, received, (size_t)total);
    barge_free(received);
    barge_free(packed);
    barge_free(counts);
}

typedef struct inbox {
    link_pair *pairs;
    MPI_Request request;
    uint32_t ranks_done;
} inbox;

static void post_receive(inbox *in) {
    MPI_Irecv(in->pairs, MOST_LINKS, MPI_UINT64_T, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &in->request);
}

/* Serves arrivals until `sent` is complete, and at least once. */
static void serve(web *pages, inbox *in, MPI_Request *sent) {
    for (int is_sent = 0, arrived = 0, count = 0; !is_sent || arrived;) {
        MPI_Status status;
        MPI_Test(sent, &is_sent, MPI_STATUS_IGNORE);
        MPI_Test(&in->request, &arrived, &status);
        if (!arrived) continue;
        MPI_Get_count(&status, MPI_UINT64_T, &count);
        append_all(pages, in->pairs, (size_t)count);
        in->ranks_done += status.MPI_TAG == DONE_TAG;
        post_receive(in);
    }
}

/* One message per vertex and destination rank, with no reply: the cheapest form of a call each. */
static void by_messages(web *pages) {
    int *counts = touched(pages, 2 * (size_t)pages->ranks, sizeof(int)), *starts = counts + pages->ranks;
    link_pair *packed = touched(pages, MOST_LINKS, sizeof *packed);
    inbox in = {touched(pages, MOST_LINKS, sizeof(link_pair)), MPI_REQUEST_NULL, 0};
    MPI_Request sent = MPI_REQUEST_NULL;
    post_receive(&in);
    for (uint32_t slot = 0; slot <= pages->slots; slot++) {
        const bool done = slot == pages->slots;
        pack(pages, slot, slot + !done, packed, counts, starts);
        append_all(pages, packed + starts[pages->rank], (size_t)counts[pages->rank]);
        for (uint32_t rank = 0; rank < pages->ranks; rank++) {
            if (rank == pages->rank || (counts[rank] == 0 && !done)) continue;
            MPI_Isend(packed + starts[rank], counts[rank], MPI_UINT64_T, (int)rank, done ? DONE_TAG : LINKS_TAG,
                      MPI_COMM_WORLD, &sent);
            serve(pages, &in, &sent);
        }
    }
    while (in.ranks_done + 1 < pages->ranks) serve(pages, &in, &sent);
    MPI_Cancel(&in.request);
    MPI_Wait(&in.request, MPI_STATUS_IGNORE);
    barge_free(in.pairs);
    barge_free(packed);
    barge_free(counts);
}

static barge_status measure(barge_context *context, void *user) {
    const char **arguments = user;
    if (barge_ranks(context) < 2) return barge_fail(context, BARGE_ERROR_ARGUMENT, "run it on two ranks or more");
    web pages = {context, .rank = (uint32_t)barge_rank(context), .ranks = (uint32_t)barge_ranks(context)};
    crawl(&pages, strtoull(arguments[2], NULL, 10), strtoull(arguments[3], NULL, 10));
    barge_agree(context, "start");
    const double started = barge_seconds();
    (strcmp(arguments[1], "mailbox") == 0     ? by_mailbox
     : strcmp(arguments[1], "alltoallv") == 0 ? by_alltoallv
                                              : by_messages)(&pages);
    barge_agree(context, "end");
    const double seconds = barge_seconds() - started;

    for (uint64_t slot = 0; slot < pages.slots; slot++)
        for (uint32_t link = pages.newest[slot]; link > 0; link = pages.in_links[link].previous)
            pages.checksum -= link_hash(pages.in_links[link].source, slot * pages.ranks + pages.rank);
    uint64_t totals[] = {pages.checksum, pages.in_count};
    const barge_status status = barge_reduce(context, totals, 2, BARGE_UINT64, BARGE_SUM);
    if (totals[0] != 0) return barge_fail(context, BARGE_ERROR_CALLBACK, "the in-links are not the out-links");
    if (pages.rank == 0) printf("links %llu seconds %.6f\n", (unsigned long long)totals[1], seconds);
    return status;
}

int main(int count, char **arguments) {
    if (count == 4)
        return barge_run(&(barge_context_options){.threads = 1}, measure, arguments, barge_print_error) != BARGE_OK;
    fputs("usage: add_outlinks mailbox|alltoallv|messages VERTICES LINKS\n", stderr);
    return 2;
}
