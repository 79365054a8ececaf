#include "models.h"

#include <barge/detail/numbers.h>

#include <string.h>

typedef struct random_stream {
    uint64_t state;
} random_stream;

static random_stream stream_for(const model_size *size, uint64_t item) {
    return (random_stream){barge_mix(barge_mix(size->seed) + item)};
}

static uint64_t next_random(random_stream *stream) { return barge_mix(stream->state += 0x9e3779b97f4a7c15U); }

/* A seeded permutation of the ids, so that their order gives nothing away. Each step is invertible. */
static uint64_t scramble(const model_size *size, uint64_t id) {
    const uint64_t mask = ((uint64_t)1 << size->scale) - 1;
    random_stream keys = {size->seed};
    for (int round = 0; round < 3; round++) {
        const uint64_t key = next_random(&keys);
        id = (id * (key | 1) + (key >> 24)) & mask;
        id ^= id >> (size->scale / 2 + 1);
    }
    return id;
}

/* Graph500's recursive matrix: each bit of the two ids falls in a quadrant with chances 0.57, 0.19, 0.19 and 0.05. */
static size_t make_kron_edge(const model_size *size, uint64_t item, barge_edge *edges) {
    enum { FIRST = 37356, SECOND = 49807, THIRD = 62259 }; /* of 65,536, summed */
    random_stream stream = stream_for(size, item);
    uint64_t source = 0, target = 0, bits = 0;
    for (unsigned level = 0; level < size->scale; level++, bits >>= 16) {
        if (level % 4 == 0) bits = next_random(&stream);
        const uint16_t draw = (uint16_t)bits;
        source = source << 1 | (draw >= SECOND);
        target = target << 1 | ((draw >= FIRST) ^ (draw >= SECOND) ^ (draw >= THIRD));
    }
    edges[0] = (barge_edge){scramble(size, source), scramble(size, target)};
    return 1;
}

static size_t make_uniform_edge(const model_size *size, uint64_t item, barge_edge *edges) {
    random_stream stream = stream_for(size, item);
    edges[0].source = next_random(&stream) >> (64 - size->scale);
    edges[0].target = next_random(&stream) >> (64 - size->scale);
    return 1;
}

/* A lattice in row order with a third of its streets missing, like a road map. Each street is listed both ways. */
static size_t make_grid_streets(const model_size *size, uint64_t vertex, barge_edge *edges) {
    const uint64_t width = (uint64_t)1 << (size->scale + 1) / 2, vertices = (uint64_t)1 << size->scale;
    const uint64_t neighbours[] = {(vertex + 1) % width != 0 ? vertex + 1 : vertices, vertex + width};
    random_stream stream = stream_for(size, vertex);
    size_t count = 0;
    for (size_t i = 0; i < 2; i++) {
        if ((next_random(&stream) % 3 == 0 && vertex > 0) || neighbours[i] >= vertices) continue;
        edges[count++] = (barge_edge){vertex, neighbours[i]};
        edges[count++] = (barge_edge){neighbours[i], vertex};
    }
    return count;
}

/* A paper cites earlier ones only. The age of a reference is a uniform fraction of the past, cubed, so half of them
 * are in its latest eighth. */
static size_t make_references(const model_size *size, uint64_t paper, barge_edge *edges) {
    random_stream stream = stream_for(size, paper);
    const size_t count = paper > 0 ? 1 + next_random(&stream) % (2 * size->edge_factor - 1) : 0;
    const uint64_t source = scramble(size, paper);
    for (size_t i = 0; i < count; i++) {
        const double fraction = (double)(next_random(&stream) >> 12) * 0x1p-52;
        const uint64_t age = barge_min(1 + (uint64_t)((double)paper * fraction * fraction * fraction), paper);
        edges[i] = (barge_edge){source, scramble(size, paper - age)};
    }
    return count;
}

const graph_model *model_named(const char *name) {
    static const graph_model models[] = {
        {.name = "kron", .default_edge_factor = 16, .make_item = make_kron_edge},
        {.name = "uniform", .default_edge_factor = 16, .make_item = make_uniform_edge},
        {.name = "grid", .item_is_vertex = true, .make_item = make_grid_streets},
        {.name = "citation", .default_edge_factor = 12, .item_is_vertex = true, .make_item = make_references}};
    for (size_t i = 0; i < sizeof models / sizeof *models; i++)
        if (strcmp(name, models[i].name) == 0) return &models[i];
    return NULL;
}

uint64_t model_items(const graph_model *model, const model_size *size) {
    return (model->item_is_vertex ? 1 : size->edge_factor) << size->scale;
}

uint64_t model_most_item_edges(const graph_model *model, const model_size *size) {
    return model->item_is_vertex ? barge_max(2 * size->edge_factor, 4) : 1;
}
