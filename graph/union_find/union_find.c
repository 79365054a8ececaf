/* Union-find across ranks, by hooking and pointer jumping (Shiloach and Vishkin, "An O(log n) Parallel Connectivity
 * Algorithm", 1982), applied to the sets that each rank has already found among its own edges.
 *
 * A rank's set goes by its root and its smallest id, and a ghost in it links it to a set of another rank. In each
 * round, every leader that is linked to a smaller one follows the smallest, and chains of followers are halved until
 * they are gone. */
#include "union_find.h"

#include "ids/ids.h"
#include "layout/layout.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdatomic.h>

barge_status barge_sets_create(const barge_adjacency *adjacency, barge_sets *sets) {
    if (!adjacency || !adjacency->graph || !sets) return BARGE_ERROR_ARGUMENT;
    barge_context *context = adjacency->graph->context;
    const size_t count = adjacency->target_count;
    uint32_t *parents = barge_allocate(context, count, sizeof *parents);
    *sets = (barge_sets){.adjacency = *adjacency, .parents = parents};
    if (parents) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
        for (size_t target = 0; target < count; target++) parents[target] = (uint32_t)target;
    }
    return barge_agree(context, __func__);
}

void barge_sets_release(barge_sets *sets) {
    if (!sets) return;
    barge_free(sets->parents);
    sets->parents = NULL;
}

static inline void lower_atomically(uint64_t *least, uint64_t id) {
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
        for (uint32_t slot = 0; slot < graph->slots; slot++) lower_atomically(&labels[parents[slot]], graph->ids[slot]);
    }
}

/* A set of some rank. */
typedef struct set_name {
    uint64_t least_id;
    barge_address root;
} set_name;

typedef struct reconciliation {
    const barge_graph *graph;
    const uint64_t *labels;
    bool *is_follower;   /* per root: it is not its own leader */
    set_name *leaders;   /* per root that is a follower */
    uint32_t *followers; /* those roots */
    _Atomic size_t follower_count;
    set_name *links; /* in pairs */
    size_t link_ends;
    barge_mailbox *mailbox;
} reconciliation;

static void release(reconciliation *work) {
    barge_mailbox_destroy(work->mailbox);
    barge_free(work->is_follower);
    barge_free(work->leaders);
    barge_free(work->followers);
    barge_free(work->links);
}

static set_name leader_of(const reconciliation *work, uint32_t root) {
    if (work->is_follower[root]) return work->leaders[root];
    const uint32_t rank = (uint32_t)barge_rank(work->graph->context);
    return (set_name){.least_id = work->labels[root], .root = {.rank = rank, .slot = root}};
}

static uint32_t rank_of_set(size_t index, const void *sets) { return ((const set_name *)sets)[index].root.rank; }

/* Replaces each of `sets` by its leader. */
static barge_status ask_leaders(const reconciliation *work, set_name *sets, size_t count) {
    SCOPED_ROUTE route path = barge_route_plan(work->graph->context, count, rank_of_set, sets);
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_route_ask(&path, sets, sizeof *sets, &received));
    set_name *asked = received;
    for (size_t i = 0; i < path.asked; i++) asked[i] = leader_of(work, asked[i].root.slot);
    return barge_route_answer(&path, asked, sizeof *sets, sets);
}

static barge_status follow(barge_batch batch, void *user) {
    reconciliation *work = user;
    barge_record record;
    while (barge_batch_next(&batch, &record)) {
        const set_name *offered = record.data;
        if (offered->least_id >= leader_of(work, record.slot).least_id) continue;
        if (!work->is_follower[record.slot]) work->followers[work->follower_count++] = record.slot;
        work->is_follower[record.slot] = true;
        work->leaders[record.slot] = *offered;
    }
    return BARGE_OK;
}

/* Pointer jumping: makes the followers from `first` on follow leaders that follow nobody. */
static barge_status shorten_chains(const reconciliation *work, size_t first) {
    barge_context *context = work->graph->context;
    uint32_t *roots = work->followers + first;
    size_t count = work->follower_count - first;
    BARGE_SCOPED set_name *ahead = barge_allocate(context, count, sizeof *ahead);
    uint64_t moved_anywhere = 1;
    while (moved_anywhere > 0) {
        if (!barge_failed(context))
            for (size_t i = 0; i < count; i++) ahead[i] = work->leaders[roots[i]];
        BARGE_TRY(ask_leaders(work, ahead, count));
        /* Those that have moved are brought to the front, and only they are asked about again. */
        size_t moved = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t root = roots[i];
            if (ahead[i].least_id == work->leaders[root].least_id) continue;
            work->leaders[root] = ahead[i];
            roots[i] = roots[moved];
            roots[moved++] = root;
        }
        count = moved;
        moved_anywhere = moved;
        BARGE_TRY(barge_reduce(context, &moved_anywhere, 1, BARGE_UINT64, BARGE_SUM));
    }
    return BARGE_OK;
}

/* Offers the smaller leader of each link to the larger. Links within a set, and those that repeat the one before, go.
 */
static void hook(reconciliation *work) {
    set_name *links = work->links;
    size_t kept = 0;
    for (size_t i = 0; i < work->link_ends; i += 2) {
        const bool is_turned = links[i].least_id > links[i + 1].least_id;
        const set_name smaller = links[i + is_turned];
        const set_name larger = links[i + !is_turned];
        if (smaller.least_id == larger.least_id) continue;
        if (kept > 0 && links[kept - 2].least_id == smaller.least_id && links[kept - 1].least_id == larger.least_id)
            continue;
        barge_send(barge_mailbox_outbox(work->mailbox), larger.root, &smaller, sizeof smaller);
        links[kept++] = smaller;
        links[kept++] = larger;
    }
    work->link_ends = kept;
}

static barge_status merge_linked_sets(reconciliation *work) {
    uint64_t left_anywhere = 1;
    while (left_anywhere > 0) {
        const size_t first_follower = work->follower_count;
        BARGE_TRY(ask_leaders(work, work->links, work->link_ends));
        hook(work);
        BARGE_TRY(barge_flush(work->mailbox));
        BARGE_TRY(shorten_chains(work, first_follower));
        left_anywhere = work->link_ends;
        BARGE_TRY(barge_reduce(work->graph->context, &left_anywhere, 1, BARGE_UINT64, BARGE_SUM));
    }
    return shorten_chains(work, 0);
}

static bool is_same(barge_address a, barge_address b) { return a.rank == b.rank && a.slot == b.slot; }

/* The sets' ids are left for the first question about their leaders to fill in. */
static void add_link(reconciliation *work, barge_address here, barge_address there) {
    set_name *next = work->links + work->link_ends;
    if (work->link_ends > 0 && is_same(next[-2].root, here) && is_same(next[-1].root, there)) return;
    next[0] = (set_name){.root = here};
    next[1] = (set_name){.root = there};
    work->link_ends += 2;
}

/* Links each ghost's set here with its set on its owner, and the shared sets with the last of them. */
static barge_status list_links(reconciliation *work, const barge_sets *sets, uint32_t shared) {
    const barge_adjacency *adjacency = &sets->adjacency;
    barge_context *context = work->graph->context;
    const size_t ghosts = adjacency->target_count - adjacency->first_ghost;
    size_t joined = 0;
    for (size_t ghost = adjacency->first_ghost; ghost < adjacency->target_count; ghost++)
        joined += sets->parents[ghost] != ghost;
    work->links = barge_allocate(context, 2 * (joined + 1), sizeof *work->links);
    BARGE_SCOPED uint32_t *remote_roots = barge_allocate(context, ghosts, sizeof *remote_roots);

    const bool shares = shared != BARGE_NOWHERE;
    const barge_address own_shared = {.rank = adjacency->rank, .slot = shares ? sets->parents[shared] : 0};
    uint64_t last_shared = shares ? (uint64_t)own_shared.rank << 32 | own_shared.slot : 0;
    BARGE_TRY(barge_reduce(context, &last_shared, 1, BARGE_UINT64, BARGE_MAX));
    if (shares)
        add_link(work, own_shared,
                 (barge_address){.rank = (uint32_t)(last_shared >> 32), .slot = (uint32_t)last_shared});

    BARGE_TRY(barge_csr_fetch_apart(work->graph, adjacency->csr, sets->parents, sizeof *remote_roots, remote_roots));
    for (uint32_t i = 0; i < ghosts; i++) {
        const uint32_t ghost = adjacency->first_ghost + i;
        if (sets->parents[ghost] == ghost) continue;
        const barge_address here = {.rank = adjacency->rank, .slot = barge_sets_root(sets, ghost)};
        const barge_address there = {.rank = adjacency->ghosts[i].address.rank, .slot = remote_roots[i]};
        add_link(work, here, there);
    }
    return BARGE_OK;
}

/* Lowers each root's label to the smallest id in its set over all ranks. */
static barge_status reconcile(const barge_sets *sets, uint32_t shared, uint64_t *labels) {
    const barge_graph *graph = sets->adjacency.graph;
    barge_context *context = graph->context;
    __attribute__((cleanup(release))) reconciliation work = {.graph = graph, .labels = labels};
    work.is_follower = barge_allocate_zeroed(context, graph->slots, sizeof *work.is_follower);
    work.leaders = barge_allocate(context, graph->slots, sizeof *work.leaders);
    work.followers = barge_allocate(context, graph->slots, sizeof *work.followers);
    BARGE_TRY(list_links(&work, sets, shared));
    const barge_mailbox_spec spec = {
        .record_size = sizeof(set_name), .by_slot = true, .slots = graph->slots, .handler = follow, .user = &work};
    BARGE_TRY(barge_mailbox_create(context, &spec, &work.mailbox));
    BARGE_TRY(merge_linked_sets(&work));
    for (size_t i = 0; i < work.follower_count; i++)
        labels[work.followers[i]] = work.leaders[work.followers[i]].least_id;
    return BARGE_OK;
}

barge_status barge_sets_label(barge_sets *sets, uint32_t shared, uint64_t *labels) {
    if (!sets || !sets->parents) return BARGE_ERROR_ARGUMENT;
    const barge_graph *graph = sets->adjacency.graph;
    if ((!labels && graph->slots > 0) || (shared != BARGE_NOWHERE && shared >= graph->slots))
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `labels` is null, or `shared` is no slot", __func__);
    BARGE_TRY(barge_agree(graph->context, __func__));
    uint64_t none;
    if (!labels) labels = &none; /* a rank without slots still takes part */
    flatten(sets, labels);
    if (barge_ranks(graph->context) > 1) BARGE_TRY(reconcile(sets, shared, labels));
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (sets->parents[slot] != slot) labels[slot] = labels[sets->parents[slot]];
    return BARGE_OK;
}
