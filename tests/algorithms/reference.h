// Plain serial references for the Graphalytics algorithms, and ways to get Barge's results in the same form.
#pragma once

#include "support/graphs.h"
#include "support/world.h"

#include <barge/barge.h>

#include <cmath>
#include <queue>
#include <set>

template <class Value> using ById = std::map<uint64_t, Value>;

struct Reference {
    Reference(const Edges &edges, const std::vector<double> &weights, bool undirected) {
        for (size_t i = 0; i < edges.size(); i++) {
            add(edges[i].source, edges[i].target, weights[i]);
            if (undirected) add(edges[i].target, edges[i].source, weights[i]);
        }
    }

    void add(uint64_t source, uint64_t target, double weight) {
        double &lightest = out[source].emplace(target, weight).first->second;
        lightest = std::min(lightest, weight);
        out[target];
        around[source].insert({target, true});
        around[target].insert({source, false});
    }

    ById<double> distances(uint64_t root, bool counts_edges) const {
        ById<double> found;
        std::priority_queue<std::pair<double, uint64_t>> queue;
        for (queue.push({0, root}); !queue.empty();) {
            const auto [negated, vertex] = queue.top();
            queue.pop();
            if (!found.emplace(vertex, -negated).second) continue;
            for (const auto &[target, weight] : out.at(vertex))
                queue.push({negated - (counts_edges ? 1 : weight), target});
        }
        for (const auto &vertex : out) found.emplace(vertex.first, INFINITY);
        return found;
    }

    ById<uint64_t> components() const {
        ById<uint64_t> found;
        for (const auto &first : out) {
            for (std::vector<uint64_t> stack = {first.first}; !stack.empty();) {
                const uint64_t vertex = stack.back();
                stack.pop_back();
                if (!found.emplace(vertex, first.first).second) continue;
                for (const auto &neighbor : around.at(vertex)) stack.push_back(neighbor.first);
            }
        }
        return found;
    }

    ById<uint64_t> communities(int steps) const {
        ById<uint64_t> labels, next;
        for (const auto &vertex : out) labels[vertex.first] = vertex.first;
        for (; steps > 0; steps--, labels = next) {
            for (const auto &[vertex, neighbors] : around) {
                ById<int> votes;
                for (const auto &neighbor : neighbors) votes[labels[neighbor.first]]++;
                next[vertex] = std::max_element(votes.begin(), votes.end(), [](auto a, auto b) {
                                   return a.second < b.second;
                               })->first;
            }
        }
        return labels;
    }

    ById<double> coefficients() const {
        ById<double> found;
        for (const auto &[vertex, neighbors] : around) {
            std::set<uint64_t> near;
            for (const auto &neighbor : neighbors) near.insert(neighbor.first);
            near.erase(vertex);
            double links = 0;
            for (const uint64_t a : near.size() > 1 ? near : std::set<uint64_t>{})
                for (const auto &b : out.at(a)) links += a != b.first && near.count(b.first);
            found[vertex] = near.size() < 2 ? 0 : links / static_cast<double>(near.size() * (near.size() - 1));
        }
        return found;
    }

    ById<ById<double>> out;
    ById<std::set<std::pair<uint64_t, bool>>> around;
};

template <class Value, class Call> ById<Value> solve(const Graph &graph, const Call &call) {
    barge_context *context = barge_graph_context(graph.get());
    std::vector<Value> values(barge_graph_slots(graph.get()));
    EXPECT_OK(call(values.data()));
    return by_id(graph.get(), values.data());
}

inline ById<double> depths_from(const Graph &graph, const barge_path_options &root,
                                barge_search_report *report = nullptr) {
    ById<double> depths;
    for (const auto &[id, depth] :
         solve<uint32_t>(graph, [&](auto *to) { return barge_bfs(graph.get(), &root, to, report); }))
        depths[id] = depth == BARGE_UNREACHED ? INFINITY : static_cast<double>(depth);
    return depths;
}

inline ById<double> distances_from(const Graph &graph, const barge_path_options &root,
                                   barge_search_report *report = nullptr) {
    return solve<double>(graph, [&](auto *to) { return barge_sssp(graph.get(), &root, to, report); });
}

// Many are zero, and the others span many orders of magnitude.
inline std::vector<double> wild_weights(size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<double> weights(count);
    for (double &weight : weights)
        weight =
            random() % 5 ? std::ldexp(static_cast<double>(random() % 100), static_cast<int>(random() % 80) - 40) : 0;
    return weights;
}
