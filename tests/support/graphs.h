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
