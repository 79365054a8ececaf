/* Random graph models. A model's edges come in numbered items, each computed from the seed and its number alone, so
 * the graph does not depend on who computes which. */
#ifndef BARGE_MODELS_H
#define BARGE_MODELS_H

#include <barge/graph.h>

typedef struct model_size {
    unsigned scale;
    uint64_t edge_factor;
    uint64_t seed;
} model_size;

typedef struct graph_model {
    const char *name;
    uint64_t default_edge_factor; /* 0 if it has none */
    bool item_is_vertex;          /* rather than one edge */
    /* Writes the item's edges, and returns how many. */
    size_t (*make_item)(const model_size *size, uint64_t item, barge_edge *edges);
} graph_model;

enum { MOST_ITEM_EDGES = 2 * 4096 };

/* Null if there is none of that name. */
const graph_model *model_named(const char *name);

uint64_t model_items(const graph_model *model, const model_size *size);
uint64_t model_most_item_edges(const graph_model *model, const model_size *size);

#endif
