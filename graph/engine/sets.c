/* Reconciles the ranks' sets. Each local set stands for itself by its root and its smallest id, and a ghost in it links
 * it to a set of another rank. In each round, every leader that is linked to a smaller one follows the smallest, and
 * chains of followers are halved until they are gone. */
#include "ids/ids.h"
#include "layout/layout.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/sets.h>

barge_status barge_sets_create(const barge_adjacency *adjacency, barge_sets *sets) {
    if (!adjacency || !adjacency->graph || !sets) return BARGE_ERROR_ARGUMENT;
    barge_context *context = adjacency->graph->context;
    uint32_t *parents = barge_allocate(context, adjacency->target_count, sizeof *parents);
    *sets = (barge_sets){*adjacency, parents};
    const size_t count = parents ? adjacency->target_count : 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t target = 0; target < count; target++) parents[target] = (uint32_t)target;
    return barge_agree(context, __func__);
}

void barge_sets_release(barge_sets *sets) {
    if (sets) barge_free(sets->parents);
    if (sets) sets->parents = NULL;
}

static inline void lower(uint64_t *least, uint64_t id) {
    uint64_t known = __atomic_load_n(least, __ATOMIC_RELAXED);
    while (id < known && !__atomic_compare_exchange_n(least, &known, id, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

/* Points every slot at its root, and leaves each set's smallest id at its root's place. */
static void flatten(const barge_sets *sets, uint64_t *labels) {
    const barge_graph *graph = sets->adjacency.graph;
    uint32_t *parents = sets->parents;
#pragma omp parallel num_threads(barge_team(graph->context, graph->slots))
    {
#pragma omp for schedule(static)
        for (uint32_t slot = 0; slot < graph->slots; slot++) {
            uint32_t root = parents[slot];
            while (__atomic_load_n(&parents[root], __ATOMIC_RELAXED) != root)
                root = __atomic_load_n(&parents[root], __ATOMIC_RELAXED);
            __atomic_store_n(&parents[slot], root, __ATOMIC_RELAXED);
            if (root == slot) labels[slot] = graph->ids[slot];
        }
#pragma omp for schedule(static) nowait
        for (uint32_t slot = 0; slot < graph->slots; slot++) lower(&labels[parents[slot]], graph->ids[slot]);
    }
}

typedef struct reconciliation {
    const barge_graph *graph;
    const uint64_t *labels;
    barge_neighbor *leaders; /* per root that is listed */
    uint8_t *is_listed;
    uint32_t *followers; /* the roots that are not their own leaders */
    _Atomic size_t follower_count;
    barge_neighbor *links; /* in pairs */
    size_t link_ends;
    barge_mailbox *mailbox;
} reconciliation;

static barge_neighbor leader_of(const reconciliation *work, uint32_t root) {
    return work->is_listed[root]
               ? work->leaders[root]
               : (barge_neighbor){work->labels[root], {(uint32_t)barge_rank(work->graph->context), root}};
}

static uint32_t rank_of_set(size_t index, const void *sets) {
    return ((const barge_neighbor *)sets)[index].address.rank;
}

/* Replaces each of `sets` by its leader. */
static barge_status ask_leaders(const reconciliation *work, barge_neighbor *sets, size_t count) {
    route path = barge_route_plan(work->graph->context, count, rank_of_set, sets);
    void *asked = NULL;
    barge_status status = barge_route_ask(&path, sets, sizeof *sets, &asked);
    for (barge_neighbor *set = asked; set && set < (barge_neighbor *)asked + path.asked; set++)
        *set = leader_of(work, set->address.slot);
    if (status == BARGE_OK) status = barge_route_answer(&path, asked, sizeof *sets, sets);
    barge_route_release(&path);
    barge_free(asked);
    return status;
}

static barge_status follow(barge_batch batch, void *user) {
    reconciliation *work = user;
    for (barge_record record; barge_batch_next(&batch, &record);) {
        const barge_neighbor *offered = record.data;
        if (offered->id >= leader_of(work, record.slot).id) continue;
        if (!work->is_listed[record.slot]) work->followers[work->follower_count++] = record.slot;
        work->is_listed[record.slot] = true;
        work->leaders[record.slot] = *offered;
    }
    return BARGE_OK;
}

/* Makes the followers from `first` on follow leaders that follow nobody. */
static barge_status shorten_chains(const reconciliation *work, size_t first) {
    barge_context *context = work->graph->context;
    size_t count = work->follower_count - first;
    uint32_t *roots = work->followers + first;
    barge_neighbor *ahead = barge_allocate(context, count, sizeof *ahead);
    barge_status status = BARGE_OK;
    for (uint64_t moving = 1; status == BARGE_OK && moving > 0;) {
        for (size_t i = 0; ahead && i < count; i++) ahead[i] = work->leaders[roots[i]];
        status = ask_leaders(work, ahead, count);
        moving = 0;
        for (size_t i = 0; status == BARGE_OK && ahead && i < count; i++) {
            const uint32_t root = roots[i];
            if (ahead[i].id == work->leaders[root].id) continue;
            work->leaders[root] = ahead[i];
            roots[i] = roots[moving];
            roots[moving++] = root;
        }
        count = moving;
        if (status == BARGE_OK) status = barge_reduce(context, &moving, 1, BARGE_UINT64, BARGE_SUM);
    }
    barge_free(ahead);
    return status;
}

static barge_status merge_linked_sets(reconciliation *work) {
    barge_status status = BARGE_OK;
    for (uint64_t left = 1; status == BARGE_OK && left > 0;) {
        const size_t first_follower = work->follower_count;
        status = ask_leaders(work, work->links, work->link_ends);
        left = 0;
        for (size_t i = 0; status == BARGE_OK && i < work->link_ends; i += 2) {
            const bool is_turned = work->links[i].id > work->links[i + 1].id;
            const barge_neighbor smaller = work->links[i + is_turned], larger = work->links[i + !is_turned];
            if (smaller.id == larger.id ||
                (left > 0 && work->links[left - 2].id == smaller.id && work->links[left - 1].id == larger.id))
                continue;
            barge_send(barge_mailbox_outbox(work->mailbox), larger.address, &smaller, sizeof smaller);
            work->links[left++] = smaller;
            work->links[left++] = larger;
        }
        work->link_ends = left;
        if (status == BARGE_OK) status = barge_flush(work->mailbox);
        if (status == BARGE_OK) status = shorten_chains(work, first_follower);
        if (status == BARGE_OK) status = barge_reduce(work->graph->context, &left, 1, BARGE_UINT64, BARGE_SUM);
    }
    return status == BARGE_OK ? shorten_chains(work, 0) : status;
}

/* Links each ghost's set here with its set on its owner, and the shared sets with the last of them. */
static barge_status list_links(reconciliation *work, const barge_sets *sets, uint32_t shared) {
    const barge_adjacency *adjacency = &sets->adjacency;
    barge_context *context = work->graph->context;
    const size_t ghosts = adjacency->target_count - adjacency->first_ghost;
    uint32_t *roots = barge_allocate(context, ghosts, sizeof *roots);
    size_t joined = 0;
    for (size_t ghost = adjacency->first_ghost; ghost < adjacency->target_count; ghost++)
        joined += sets->parents[ghost] != ghost;
    work->links = barge_allocate(context, 2 * joined + 2, sizeof *work->links);
    const uint32_t own_shared = shared == BARGE_NOWHERE ? 0 : sets->parents[shared];
    uint64_t last_shared = shared == BARGE_NOWHERE ? 0 : (uint64_t)adjacency->rank << 32 | own_shared;
    barge_status status = barge_reduce(context, &last_shared, 1, BARGE_UINT64, BARGE_MAX);
    if (status == BARGE_OK)
        status = barge_csr_fetch_apart(work->graph, adjacency->csr, sets->parents, sizeof *roots, roots);
    barge_neighbor *next = work->links;
    if (next && shared != BARGE_NOWHERE) {
        *next++ = (barge_neighbor){0, {adjacency->rank, own_shared}};
        *next++ = (barge_neighbor){0, {(uint32_t)(last_shared >> 32), (uint32_t)last_shared}};
    }
    for (uint32_t i = 0; status == BARGE_OK && roots && next && i < ghosts; i++) {
        const uint32_t ghost = adjacency->first_ghost + i;
        if (sets->parents[ghost] == ghost) continue;
        const barge_address here = {adjacency->rank, barge_sets_root(sets, ghost)},
                            there = {adjacency->ghosts[i].address.rank, roots[i]};
        if (next > work->links && next[-2].address.slot == here.slot &&
            memcmp(&next[-1].address, &there, sizeof there) == 0)
            continue;
        *next++ = (barge_neighbor){0, here};
        *next++ = (barge_neighbor){0, there};
    }
    work->link_ends = (size_t)(next - work->links);
    barge_free(roots);
    return status;
}

static barge_status reconcile(const barge_sets *sets, uint32_t shared, uint64_t *labels) {
    const barge_graph *graph = sets->adjacency.graph;
    barge_context *context = graph->context;
    reconciliation work = {graph, labels, barge_allocate(context, graph->slots, sizeof(barge_neighbor)),
                           barge_allocate_zeroed(context, graph->slots, 1),
                           .followers = barge_allocate(context, graph->slots, sizeof(uint32_t))};
    barge_status status = list_links(&work, sets, shared);
    if (status == BARGE_OK)
        status = barge_mailbox_create(
            context, &(barge_mailbox_spec){sizeof(barge_neighbor), true, graph->slots, 0, follow, &work},
            &work.mailbox);
    if (status == BARGE_OK) status = merge_linked_sets(&work);
    for (size_t i = 0; status == BARGE_OK && i < work.follower_count; i++)
        labels[work.followers[i]] = work.leaders[work.followers[i]].id;
    barge_mailbox_destroy(work.mailbox);
    void *arrays[] = {work.leaders, work.is_listed, work.followers, work.links};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}

barge_status barge_sets_label(barge_sets *sets, uint32_t shared, uint64_t *labels) {
    if (!sets || !sets->parents) return BARGE_ERROR_ARGUMENT;
    const barge_graph *graph = sets->adjacency.graph;
    if ((!labels && graph->slots > 0) || (shared != BARGE_NOWHERE && shared >= graph->slots))
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `labels` is null, or `shared` is no slot", __func__);
    barge_status status = barge_agree(graph->context, __func__);
    if (status != BARGE_OK) return status;
    uint64_t none;
    if (!labels) labels = &none; /* a rank without slots still takes part */
    flatten(sets, labels);
    if (barge_ranks(graph->context) > 1) status = reconcile(sets, shared, labels);
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (sets->parents[slot] != slot) labels[slot] = labels[sets->parents[slot]];
    return status;
}
