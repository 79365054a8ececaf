/* Edges in compressed sparse row (CSR) form: grouped by slot, with an offset for each.
 *
 * An edge's target is a slot of this rank or a ghost, which stands for a vertex of another rank. Ghosts are numbered
 * from `first_ghost` by owner, and then in the owner's order of slots. */
#ifndef BARGE_GRAPH_CSR_H
#define BARGE_GRAPH_CSR_H

#include "slot_set.h"

#include <barge/halo.h>
#include <barge/vertices.h>

/* How much of the edges a rank holds. It may differ between ranks. */
typedef enum csr_state {
    CSR_NO_EDGES,  /* they were never there, or have been cut into tiles */
    CSR_NO_STARTS, /* `targets` and `weights` alone, which is all that tiling needs */
    CSR_COMPLETE
} csr_state;

/* What lets a program tell who a ghost is, and find the ghost of a vertex. */
typedef struct ghost_index {
    barge_neighbor *neighbors;     /* per ghost */
    uint64_t *first_remote_ghosts; /* per rank: the first of its ghosts that this rank owns */
    slot_word *sets;               /* for some ranks, which of their slots are ghosts here */
    uint64_t *first_set_words;     /* per rank, and the end */
} ghost_index;

typedef struct graph_csr {
    csr_state state;
    uint64_t *starts; /* per slot, and the end */
    uint32_t *targets;
    double *weights;     /* null in a graph without weights */
    uint8_t *directions; /* of neighbourhoods only */

    uint32_t first_ghost, ghosts;
    uint32_t *ghost_slots; /* on their owners */
    barge_halo *halo;      /* from the ghosts to their owners */
    ghost_index index;     /* once the graph has this layout */
} graph_csr;

#endif
