/* The bare reductions, broadcasts and prefix sums, for ranks that have agreed. They keep to rank order, since MPI's own
 * promise neither a fixed order nor equal bits on all ranks.
 *
 * A few ranks reduce by recursive doubling, which has the fewest hops. Many go up and down a tree, in which no rank
 * sends more than four messages, and the mean is two, however many ranks there are. */
#include "comm.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <string.h>

/* With three, the way up and down has only a quarter more hops than recursive doubling. */
enum { MOST_CHILDREN = 3, NO_PARENT = -1 };

/* A subtree is a range of ranks, and its root is the first of them. */
typedef struct tree_node {
    int parent;
    int children[MOST_CHILDREN];
    int child_count;
} tree_node;

static tree_node find_node(const barge_context *context) {
    tree_node node = {.parent = NO_PARENT};
    int root = 0, end = context->ranks;
    while (true) {
        const int descendants = end - root - 1;
        const int each = (descendants + MOST_CHILDREN - 1) / MOST_CHILDREN;
        if (root == context->rank) {
            for (int child = root + 1; child < end; child += each) node.children[node.child_count++] = child;
            return node;
        }
        node.parent = root;
        root += 1 + (context->rank - root - 1) / each * each;
        if (root + each < end) end = root + each;
    }
}

/* What goes in one step. If it has a `capacity`, it is one message, and the other side's may be of another size. */
typedef struct step_size {
    size_t bytes, capacity;
} step_size;

static barge_status swap_with(barge_context *context, int peer, const void *send, void *receive, step_size size) {
    barge_transfer *transfer = &context->comm->reduction;
    if (receive) barge_transfer_receive(transfer, peer, receive, barge_max(size.bytes, size.capacity));
    if (send) barge_transfer_send(transfer, peer, send, size.bytes);
    return barge_transfer_wait(transfer);
}

static barge_status pass_down(barge_context *context, const tree_node *node, void *data, step_size size) {
    if (node->parent != NO_PARENT) BARGE_TRY(swap_with(context, node->parent, NULL, data, size));
    for (int i = 0; i < node->child_count; i++) BARGE_TRY(swap_with(context, node->children[i], data, NULL, size));
    return BARGE_OK;
}

static barge_status fold_by_tree(barge_context *context, void *values, void *scratch, barge_fold fold, step_size size) {
    const tree_node node = find_node(context);
    for (int i = 0; i < node.child_count; i++) {
        BARGE_TRY(swap_with(context, node.children[i], NULL, scratch, size));
        fold.function(values, scratch, fold.count, fold.user);
    }
    if (node.parent != NO_PARENT) BARGE_TRY(swap_with(context, node.parent, values, NULL, size));
    return pass_down(context, &node, values, size);
}

/* Surplus ranks beyond a power of two hand their values to a neighbour and get the result back from it. */
static barge_status fold_by_doubling(barge_context *context, void *values, void *scratch, barge_fold fold,
                                     step_size size) {
    const int rank = context->rank;
    const int players = 1 << barge_bit_width((uint64_t)context->ranks / 2); /* the largest power of two that fits */
    const int pairs = context->ranks - players;
    const bool paired = rank < 2 * pairs;
    if (paired && rank % 2 == 1) {
        swap_with(context, rank - 1, values, NULL, size);
        return swap_with(context, rank - 1, NULL, values, size);
    }
    if (paired) {
        BARGE_TRY(swap_with(context, rank + 1, NULL, scratch, size));
        fold.function(values, scratch, fold.count, fold.user);
    }
    const int player = paired ? rank / 2 : rank - pairs;
    for (int distance = 1; distance < players; distance *= 2) {
        const int other = player ^ distance;
        const int peer = other < pairs ? 2 * other : other + pairs;
        BARGE_TRY(swap_with(context, peer, values, scratch, size));
        if (other > player) {
            fold.function(values, scratch, fold.count, fold.user);
        } else {
            fold.function(scratch, values, fold.count, fold.user);
            memcpy(values, scratch, size.bytes);
        }
    }
    return paired ? swap_with(context, rank + 1, values, NULL, size) : BARGE_OK;
}

barge_status barge_fold_over_ranks(barge_context *context, void *values, void *scratch, barge_fold fold) {
    const step_size size = {.bytes = fold.count * fold.size, .capacity = fold.capacity};
    if (barge_has_many_ranks(context)) return fold_by_tree(context, values, scratch, fold, size);
    return fold_by_doubling(context, values, scratch, fold, size);
}

barge_status barge_copy_to_ranks(barge_context *context, int root, void *data, size_t bytes) {
    const step_size size = {.bytes = bytes};
    if (root != 0 && context->rank == root) BARGE_TRY(swap_with(context, 0, data, NULL, size));
    if (root != 0 && context->rank == 0) BARGE_TRY(swap_with(context, root, NULL, data, size));
    const tree_node node = find_node(context);
    return pass_down(context, &node, data, size);
}

barge_status barge_sum_lower_ranks(barge_context *context, uint64_t value, uint64_t *before) {
    const step_size size = {.bytes = sizeof value};
    const tree_node node = find_node(context);
    uint64_t before_child[MOST_CHILDREN]; /* within this subtree */
    uint64_t subtotal = value;
    for (int i = 0; i < node.child_count; i++) {
        uint64_t of_child = 0;
        BARGE_TRY(swap_with(context, node.children[i], NULL, &of_child, size));
        before_child[i] = subtotal;
        subtotal += of_child;
    }
    *before = 0;
    if (node.parent != NO_PARENT) BARGE_TRY(swap_with(context, node.parent, &subtotal, before, size));
    for (int i = 0; i < node.child_count; i++) {
        before_child[i] += *before;
        BARGE_TRY(swap_with(context, node.children[i], &before_child[i], NULL, size));
    }
    return BARGE_OK;
}
