/* Checks one rank's graph against what base/base.h says of it. The sanitizer build does so after every build and change
 * of layout. Layouts are compared by a sum of their edges' hashes, which no order changes.
 *
 * It allocates with calloc, so that it plays no part in a test that fails each of Barge's allocations in turn. */
#include "comm/comm.h"
#include "conversions.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <stdio.h>
#include <stdlib.h>

/* Each function returns null, or what is wrong. */
#define REQUIRE(condition, flaw)                                                                                       \
    do {                                                                                                               \
        if (!(condition)) return flaw;                                                                                 \
    } while (0)

#define REQUIRE_SOUND(part)                                                                                            \
    do {                                                                                                               \
        const char *flaw_of_part = (part);                                                                             \
        if (flaw_of_part) return flaw_of_part;                                                                         \
    } while (0)

/* What one layout of the out-edges adds up to. */
typedef struct edge_census {
    uint64_t hash;
    uint64_t *from_slot, *into_span;
} edge_census;

static uint64_t hash_of_edge(uint32_t source, uint32_t target, const double *weights, uint64_t edge) {
    uint64_t weight_bits = 0;
    if (weights) memcpy(&weight_bits, &weights[edge], sizeof weight_bits);
    return barge_mix(barge_mix((uint64_t)source << 32 | target) + weight_bits);
}

static void count_edge(edge_census *census, uint32_t source, uint32_t target, const double *weights, uint64_t edge) {
    census->hash += hash_of_edge(source, target, weights, edge);
    census->from_slot[source]++;
    census->into_span[target / BARGE_SPAN_SLOTS]++;
}

static bool is_target(const barge_graph *graph, const graph_csr *csr, uint32_t target) {
    return target < graph->slots || (target >= csr->first_ghost && target - csr->first_ghost < csr->ghosts);
}

static const char *flaw_in_vertices(const barge_graph *graph) {
    REQUIRE(graph->first_ghost == spans_up_to(graph->slots) * BARGE_SPAN_SLOTS, "the ghosts start at the wrong span");
    REQUIRE(!graph->summary.named || graph->names.count == graph->slots, "a slot lacks its name");
    REQUIRE(!graph->summary.labelled || graph->labels.count == graph->slots, "a slot lacks its label");
    uint64_t arcs = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) arcs += graph->out_degrees[slot];
    REQUIRE(arcs == graph->arcs, "the degrees do not add up to the arcs");
    if (graph->original || graph->owners != OWNERS_BY_RANGE) return NULL;
    const uint32_t ranks = (uint32_t)barge_ranks(graph->context);
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        REQUIRE(barge_range_owner(graph->first_ids, ranks, graph->ids[slot]) == (uint32_t)barge_rank(graph->context),
                "an id lies outside its owner's range");
    return NULL;
}

static const char *flaw_in_halo(const barge_graph *graph, const barge_halo *halo) {
    REQUIRE(halo, "a halo is missing");
    const barge_halo_arrivals arrivals = barge_halo_incoming(halo);
    for (int rank = 0; rank < barge_ranks(graph->context); rank++) {
        for (uint64_t i = arrivals.starts[rank]; i < arrivals.starts[rank + 1]; i++) {
            REQUIRE(arrivals.slots[i] < graph->slots, "another rank has a ghost of no slot");
            REQUIRE(i == arrivals.starts[rank] || arrivals.slots[i - 1] < arrivals.slots[i],
                    "a halo's arrivals are out of order");
        }
    }
    return NULL;
}

static const char *flaw_in_ghosts(const barge_graph *graph, const graph_csr *csr, bool is_indexed) {
    REQUIRE_SOUND(flaw_in_halo(graph, csr->halo));
    const uint32_t ranks = (uint32_t)barge_ranks(graph->context);
    const uint32_t own = (uint32_t)barge_rank(graph->context);
    const uint64_t *starts = barge_halo_outgoing(csr->halo);
    REQUIRE(starts[ranks] == csr->ghosts, "the halo does not serve all ghosts");
    REQUIRE(starts[own] == starts[own + 1], "a rank has ghosts of its own vertices");
    const barge_adjacency adjacency = {.rank = own, .csr = csr};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) {
            const uint32_t slot = csr->ghost_slots[ghost];
            REQUIRE(ghost == starts[rank] || csr->ghost_slots[ghost - 1] < slot, "the ghosts are out of order");
            if (!is_indexed) continue;
            const barge_address address = csr->index.neighbors[ghost].address;
            REQUIRE(address.rank == rank && address.slot == slot, "a ghost has the wrong address");
            REQUIRE(barge_target_at(&adjacency, address) == csr->first_ghost + ghost, "the index misses a ghost");
        }
    }
    return NULL;
}

/* For the CSR of a layout that the graph has. */
static const char *flaw_in_csr(const barge_graph *graph, const graph_csr *csr) {
    REQUIRE(csr->state == CSR_COMPLETE, "a layout lacks its edges");
    REQUIRE(csr->starts[0] == 0, "a CSR does not start at 0");
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        REQUIRE(csr->starts[slot] <= csr->starts[slot + 1], "a CSR's starts go back");
    for (uint64_t edge = 0; edge < csr->starts[graph->slots]; edge++)
        REQUIRE(is_target(graph, csr, csr->targets[edge]), "an edge leads to no slot or ghost");
    return flaw_in_ghosts(graph, csr, true);
}

static const char *count_csr(const barge_graph *graph, edge_census *census) {
    const graph_csr *out = &graph->out;
    REQUIRE((out->weights != NULL) == graph->summary.weighted, "the CSR's weights disagree with the summary");
    uint64_t edge = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        REQUIRE(out->state != CSR_COMPLETE || out->starts[slot] == edge, "a start disagrees with the degrees");
        for (uint32_t i = 0; i < graph->out_degrees[slot]; i++) {
            REQUIRE(is_target(graph, out, out->targets[edge]), "an edge leads to no slot or ghost");
            count_edge(census, slot, out->targets[edge], out->weights, edge);
            edge++;
        }
    }
    return NULL;
}

static const char *flaw_in_block(const tile_set *set, const barge_block *block, uint64_t sources) {
    REQUIRE(block->edges == set->edges, "a block has other edges than its set");
    uint32_t previous = 0;
    for (size_t i = 0; i < block->tile_count; i++) {
        const barge_tile tile = block->tiles[i];
        REQUIRE(tile.edge_count > 0 && tile.first_edge + tile.edge_count <= set->arcs, "a tile is empty or too long");
        for (uint64_t edge = tile.first_edge; edge < tile.first_edge + tile.edge_count; edge++) {
            const uint32_t source = tile.first_source + set->edges[edge].source;
            REQUIRE(source < sources, "an edge of a tile comes from no slot");
            REQUIRE(source >= previous, "a block's edges are not in order of source");
            REQUIRE(set->edges[edge].target < block->width, "an edge leads out of its block");
            previous = source;
        }
    }
    return NULL;
}

/* Whether the blocks from `first` below `end` hold `count` targets from `target` on, one after another. */
static bool cover(const graph_tiles *tiles, const tile_set *set, size_t first, size_t end, uint64_t target,
                  uint64_t count) {
    const uint64_t end_target = target + count;
    for (size_t i = first; i < end; i++) {
        if (set->blocks[i].first_slot != target || set->blocks[i].width > tiles->block_width) return false;
        target += set->blocks[i].width;
    }
    return target == end_target;
}

static const char *flaw_in_mirrors(const barge_graph *graph, const graph_tiles *tiles) {
    const graph_mirrors *mirrors = &tiles->mirrors;
    const int ranks = barge_ranks(graph->context);
    REQUIRE_SOUND(flaw_in_halo(graph, mirrors->delegated));
    const uint64_t *starts = barge_halo_outgoing(mirrors->delegated);
    for (int rank = 0; rank < ranks; rank++)
        REQUIRE(cover(tiles, &tiles->own, mirrors->first_blocks[rank], mirrors->first_blocks[rank + 1],
                      mirrors->first_targets[rank], starts[rank + 1] - starts[rank]),
                "the blocks do not cover the delegated ghosts");
    for (uint64_t i = 0; i < barge_halo_outgoing(mirrors->sources)[ranks]; i++)
        REQUIRE(mirrors->mirrored_slots[i] < graph->slots, "a mirror stands for no slot");

    const tile_set *received = &mirrors->received;
    REQUIRE((received->weights != NULL) == graph->summary.weighted, "the received edges lack their weights");
    const uint64_t targets = barge_halo_incoming(mirrors->delegated).starts[ranks];
    REQUIRE(cover(tiles, received, 0, received->block_count, 0, targets), "the received blocks miss a target");
    const uint64_t sources = barge_halo_incoming(mirrors->sources).starts[ranks];
    for (size_t i = 0; i < received->block_count; i++)
        REQUIRE_SOUND(flaw_in_block(received, &received->blocks[i], sources));
    return NULL;
}

/* The part that an edge belongs in, or GAUSS_SEIDEL_PARTS if it is in none. */
static size_t part_of_edge(const barge_graph *graph, const graph_tiles *tiles, uint32_t source, uint32_t target) {
    if (!tiles->has_gauss_seidel || target >= graph->slots) return GAUSS_SEIDEL_PARTS;
    const uint32_t from = source / BARGE_GAUSS_SEIDEL_SLOTS;
    const uint32_t to = target / BARGE_GAUSS_SEIDEL_SLOTS;
    if (from != to) return from + 1 == to || to + 1 == from ? ADJACENT : GAUSS_SEIDEL_PARTS;
    if (target == source) return LOOPS;
    return target > source ? FORWARD : BACKWARD;
}

static const char *count_block(const barge_graph *graph, const graph_tiles *tiles, size_t index, edge_census *census) {
    const barge_block *block = &tiles->own.blocks[index];
    REQUIRE_SOUND(flaw_in_block(&tiles->own, block, graph->slots));
    const size_t first_part = tiles->first_gauss_seidel_part;
    const size_t part = index < first_part ? GAUSS_SEIDEL_PARTS : (index - first_part) % GAUSS_SEIDEL_PARTS;
    for (size_t i = 0; i < block->tile_count; i++) {
        const barge_tile tile = block->tiles[i];
        for (uint64_t edge = tile.first_edge; edge < tile.first_edge + tile.edge_count; edge++) {
            const uint32_t source = tile.first_source + block->edges[edge].source;
            const uint32_t target = csr_target(tiles, block->first_slot + block->edges[edge].target);
            REQUIRE(is_target(graph, &graph->out, target), "an edge of a tile leads to no slot or ghost");
            REQUIRE(part_of_edge(graph, tiles, source, target) == part, "an edge is in the wrong Gauss-Seidel part");
            count_edge(census, source, target, tiles->own.weights, edge);
        }
    }
    return NULL;
}

static const char *count_tiles(const barge_graph *graph, const graph_tiles *tiles, edge_census *census) {
    const tile_set *own = &tiles->own;
    REQUIRE((own->weights != NULL) == graph->summary.weighted, "the tiles' weights disagree with the summary");
    REQUIRE_SOUND(flaw_in_halo(graph, tiles->halo));
    const uint64_t kept = barge_halo_outgoing(tiles->halo)[barge_ranks(graph->context)];
    REQUIRE(cover(tiles, own, 0, tiles->slot_blocks, 0, graph->slots), "the blocks do not cover the slots");
    REQUIRE(cover(tiles, own, tiles->slot_blocks, tiles->slot_blocks + tiles->ghost_blocks, graph->first_ghost, kept),
            "the blocks do not cover the kept ghosts");
    if (tiles->has_mirrors) REQUIRE_SOUND(flaw_in_mirrors(graph, tiles));
    for (size_t i = 0; i < own->block_count; i++) REQUIRE_SOUND(count_block(graph, tiles, i, census));
    return NULL;
}

static const char *flaw_in_census(const barge_graph *graph, const graph_tiles *tiles, edge_census *census) {
    REQUIRE(census->from_slot && census->into_span, "there is no memory for checking it");
    REQUIRE_SOUND(tiles ? count_tiles(graph, tiles, census) : count_csr(graph, census));
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        REQUIRE(census->from_slot[slot] == graph->out_degrees[slot], "a slot's edges disagree with its degree");
    for (size_t span = 0; span < spans_up_to(target_count(graph)); span++)
        REQUIRE(census->into_span[span] == graph->edges_into_span[span], "the edges into a span are miscounted");
    return NULL;
}

/* Checks the out-edges in `tiles`, or in the CSR if that is null, and gives their hash. */
static const char *flaw_in_out_edges(const barge_graph *graph, const graph_tiles *tiles, uint64_t *hash) {
    edge_census census = {.from_slot = calloc((size_t)graph->slots + 1, sizeof(uint64_t)),
                          .into_span = calloc(spans_up_to(target_count(graph)) + 1, sizeof(uint64_t))};
    const char *flaw = flaw_in_census(graph, tiles, &census);
    free(census.from_slot);
    free(census.into_span);
    *hash = census.hash;
    return flaw;
}

/* The hash of the edges that have both ends on this rank, which are those that two directions have in common. */
static uint64_t hash_of_own_edges(const barge_graph *graph, const graph_csr *csr, bool turned) {
    uint64_t hash = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        for (uint64_t edge = csr->starts[slot]; edge < csr->starts[slot + 1]; edge++) {
            const uint32_t other = csr->targets[edge];
            if (other < graph->slots)
                hash += hash_of_edge(turned ? other : slot, turned ? slot : other, csr->weights, edge);
        }
    }
    return hash;
}

static const char *flaw_in_in_edges(const barge_graph *graph) {
    REQUIRE(graph->in.first_ghost >= target_count(graph), "the ghosts of the two directions overlap");
    REQUIRE_SOUND(flaw_in_csr(graph, &graph->in));
    REQUIRE(hash_of_own_edges(graph, &graph->in, true) == hash_of_own_edges(graph, &graph->out, false),
            "the in-edges are not the out-edges turned round");
    return NULL;
}

/* `listed_by` holds, for each target, the last slot that had it in its list, plus 1. */
static const char *flaw_in_lists(const barge_graph *graph, uint32_t *listed_by) {
    const graph_csr *lists = &graph->neighborhoods;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        for (uint64_t i = lists->starts[slot]; i < lists->starts[slot + 1]; i++) {
            REQUIRE(listed_by[lists->targets[i]] != slot + 1, "a neighbour is listed twice");
            listed_by[lists->targets[i]] = slot + 1;
            const uint8_t ways = lists->directions[i];
            REQUIRE(ways != 0 && ways <= (BARGE_OUTWARD | BARGE_INWARD), "a neighbour has no direction");
        }
        for (uint64_t edge = graph->out.starts[slot]; edge < graph->out.starts[slot + 1]; edge++) {
            const uint32_t target = graph->out.targets[edge];
            REQUIRE(target >= graph->slots || listed_by[target] == slot + 1, "a neighbour is missing");
        }
    }
    return NULL;
}

static const char *flaw_in_neighborhoods(const barge_graph *graph) {
    const graph_csr *lists = &graph->neighborhoods;
    REQUIRE_SOUND(flaw_in_csr(graph, lists));
    uint32_t *listed_by = calloc((size_t)lists->first_ghost + lists->ghosts + 1, sizeof *listed_by);
    REQUIRE(listed_by, "there is no memory for checking it");
    const char *flaw = flaw_in_lists(graph, listed_by);
    free(listed_by);
    return flaw;
}

const char *barge_graph_find_flaw(const barge_graph *graph) {
    REQUIRE_SOUND(flaw_in_vertices(graph));
    REQUIRE_SOUND(flaw_in_ghosts(graph, &graph->out, false));
    const bool has_csr_edges = graph->out.state != CSR_NO_EDGES;
    REQUIRE(has_csr_edges || graph_has(graph, BARGE_TILES), "no layout holds the edges");

    uint64_t expected = 0;
    uint64_t found = 0;
    REQUIRE_SOUND(flaw_in_out_edges(graph, has_csr_edges ? NULL : &graph->tiles, &expected));
    if (has_csr_edges && graph_has(graph, BARGE_TILES)) {
        REQUIRE_SOUND(flaw_in_out_edges(graph, &graph->tiles, &found));
        REQUIRE(found == expected, "the tiles hold other edges than the CSR");
    }
    for (unsigned tiling = 0; tiling < WIDE_TILINGS; tiling++) {
        if (!(graph->wide_tilings >> tiling & 1)) continue;
        REQUIRE_SOUND(flaw_in_out_edges(graph, &graph->wide_tiles[tiling], &found));
        REQUIRE(found == expected, "the tiles for wide values hold other edges");
    }
    if (graph_has(graph, BARGE_OUT_ROWS)) REQUIRE_SOUND(flaw_in_csr(graph, &graph->out));
    if (graph_has(graph, BARGE_IN_ROWS) && !graph->summary.undirected) REQUIRE_SOUND(flaw_in_in_edges(graph));
    if (graph_has(graph, BARGE_NEIGHBORHOODS)) REQUIRE_SOUND(flaw_in_neighborhoods(graph));
    if (graph_has(graph, BARGE_GPU_BINS)) REQUIRE(graph->out.state == CSR_COMPLETE, "the GPU's bins lack their CSR");
    return NULL;
}

void barge_graph_assert_sound(const barge_graph *graph) {
    const char *flaw = barge_graph_find_flaw(graph);
    if (!flaw) return;
    fprintf(stderr, "barge: the graph on rank %d is damaged: %s\n", barge_rank(graph->context), flaw);
    abort();
}
