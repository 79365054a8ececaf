// Seeded graphs for tests.
#pragma once

#include <barge/graph.h>

#include <random>
#include <string>
#include <vector>

using Edges = std::vector<barge_edge>;

inline Edges uniform_edges(uint64_t vertices, size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    Edges edges(count);
    for (barge_edge &edge : edges) edge = {random() % vertices, random() % vertices};
    return edges;
}

// A few hubs, many sinks, and plenty of loops and repeats.
inline Edges skewed_edges(uint64_t vertices, size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto pick = [&] {
        const uint64_t rank = random() % vertices;
        return (rank >> random() % 12) * 7919 % vertices;
    };
    Edges edges(count);
    for (barge_edge &edge : edges) edge = {pick(), pick()};
    return edges;
}

inline Edges star_edges(uint64_t leaves, bool inward) {
    Edges edges;
    for (uint64_t leaf = 1; leaf <= leaves; leaf++) edges.push_back(inward ? barge_edge{leaf, 0} : barge_edge{0, leaf});
    return edges;
}

inline Edges path_edges(uint64_t count, bool closed = false) {
    Edges edges;
    for (uint64_t id = 0; id < count; id++) edges.push_back({id, closed ? (id + 1) % count : id + 1});
    return edges;
}

// A square lattice, each edge listed once, with its ids in no order.
inline Edges shuffled_mesh_edges(uint64_t side) {
    const auto id = [&](uint64_t row, uint64_t column) { return (row * side + column) * 1000003 % (side * side); };
    Edges edges;
    for (uint64_t row = 0; row < side; row++) {
        for (uint64_t column = 0; column < side; column++) {
            if (row + 1 < side) edges.push_back({id(row, column), id(row + 1, column)});
            if (column + 1 < side) edges.push_back({id(row, column), id(row, column + 1)});
        }
    }
    return edges;
}

// Hubs at both ends of the edges, and a long tail.
inline Edges power_law_edges(unsigned scale, size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto pick = [&] {
        const uint64_t mask = random();
        return (random() & mask) * 0x9e3779b1 % (uint64_t{1} << scale);
    };
    Edges edges(count);
    for (barge_edge &edge : edges) edge = {pick(), pick()};
    return edges;
}

inline std::vector<double> small_weights(size_t count) {
    std::vector<double> weights(count);
    for (size_t i = 0; i < count; i++) weights[i] = static_cast<double>(i * 7 % 11 + 1);
    return weights;
}

inline Edges with_ids(Edges edges, uint64_t factor, uint64_t offset = 0) {
    for (barge_edge &edge : edges) edge = {edge.source * factor + offset, edge.target * factor + offset};
    return edges;
}

inline Edges both_ways(const Edges &edges) {
    Edges arcs = edges;
    for (const barge_edge &edge : edges)
        if (edge.source != edge.target) arcs.push_back({edge.target, edge.source});
    return arcs;
}

inline std::string as_text(const Edges &edges, const std::string &between = " ", const std::string &after = "\n") {
    std::string text;
    for (const barge_edge &edge : edges)
        text.append(std::to_string(edge.source)).append(between).append(std::to_string(edge.target)).append(after);
    return text;
}
