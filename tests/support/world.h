// Helpers for tests that run on all ranks at once.
#pragma once

#include "contains.h"
#include "files.h"

#include <barge/exchange.h>
#include <barge/graph.h>
#include <barge/memory.h>
#include <barge/read.h>

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <vector>

extern MPI_Comm world;
extern barge_context_options on_test_device;

#define ASSERT_OK(call) ASSERT_EQ(call, BARGE_OK) << barge_context_message(context)
#define EXPECT_OK(call) EXPECT_EQ(call, BARGE_OK) << barge_context_message(context)

#ifdef BARGE_SANITIZE_THREADS
constexpr int usual_threads = 8;
#else
constexpr int usual_threads = 3;
#endif

class Context {
  public:
    explicit Context(int threads = usual_threads, size_t message_limit = 0, barge_simd simd = BARGE_SIMD_BEST) {
        barge_context_options options = on_test_device;
        options.threads = threads;
        options.message_limit = message_limit;
        options.simd = simd;
        barge_error error{};
        if (barge_context_create(world, &options, &context, &error) != BARGE_OK)
            throw std::runtime_error(error.message);
        rank = barge_rank(context);
        ranks = barge_ranks(context);
    }
    ~Context() { barge_context_destroy(context); }
    Context(const Context &) = delete;
    Context &operator=(const Context &) = delete;
    operator barge_context *() const { return context; }
    std::string message() const { return barge_context_message(context); }
    bool is_last() const { return rank == ranks - 1; }

    int rank = 0, ranks = 1;

  private:
    barge_context *context = nullptr;
};

using Graph = std::unique_ptr<barge_graph, decltype(&barge_graph_destroy)>;

template <class Item> std::vector<Item> take(void *received, size_t count) {
    const Item *items = static_cast<Item *>(received);
    std::vector<Item> copy(items, items + count);
    barge_free(received);
    return copy;
}

template <class Item> std::vector<Item> from_all_ranks(barge_context *context, const std::vector<Item> &own) {
    void *received = nullptr;
    std::vector<uint64_t> sizes(static_cast<size_t>(barge_ranks(context)));
    EXPECT_OK(barge_allgather(context, own.data(), own.size() * sizeof(Item), &received, sizes.data()));
    size_t bytes = 0;
    for (const uint64_t size : sizes) bytes += size;
    return take<Item>(received, bytes / sizeof(Item));
}

// The whole graph's values, on every rank.
template <class Value> std::map<uint64_t, Value> by_id(const barge_graph *graph, const Value *values) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    const auto ids =
        from_all_ranks(context, std::vector<uint64_t>(barge_graph_ids(graph), barge_graph_ids(graph) + slots));
    const auto all = from_all_ranks(context, std::vector<Value>(values, values + slots));
    std::map<uint64_t, Value> result;
    for (size_t i = 0; i < ids.size(); i++) result[ids[i]] = all[i];
    EXPECT_EQ(result.size(), ids.size()) << "a vertex has two owners";
    return result;
}

// Every rank passes the whole list, and contributes every n-th edge.
inline Graph make_graph(const Context &context, const std::vector<barge_edge> &edges, bool undirected = false,
                        const std::vector<double> &weights = {}, const barge_arrangement &arrangement = {}) {
    std::vector<barge_edge> own;
    std::vector<double> own_weights;
    for (auto i = static_cast<size_t>(context.rank); i < edges.size(); i += static_cast<size_t>(context.ranks)) {
        own.push_back(edges[i]);
        if (!weights.empty()) own_weights.push_back(weights[i]);
    }
    const barge_graph_options options = {undirected, !weights.empty(), false, BARGE_KEEP_ALL, arrangement};
    barge_graph *graph = nullptr;
    if (barge_graph_create(context, own.data(), own_weights.data(), own.size(), &options, &graph) != BARGE_OK)
        throw std::runtime_error(context.message());
    return {graph, barge_graph_destroy};
}

inline Graph read_graph(const Context &context, const std::string &path, const barge_read_options &options = {}) {
    const char *paths[] = {path.c_str()};
    barge_graph *graph = nullptr;
    barge_graph_read(context, paths, 1, &options, &graph, nullptr);
    return {graph, barge_graph_destroy};
}

// A scratch folder that all ranks share.
class Folder {
  public:
    explicit Folder(barge_context *of) : context(of) {
        char name[256] = "";
        if (barge_rank(context) == 0) make_scratch_folder().copy(name, sizeof name - 1);
        EXPECT_OK(barge_broadcast(context, 0, name, sizeof name));
        path = name;
    }
    ~Folder() {
        barge_agree(context, "~Folder");
        if (barge_rank(context) == 0) remove_folder(path);
    }
    Folder(const Folder &) = delete;
    Folder &operator=(const Folder &) = delete;

    std::string write(const std::string &name, const std::string &bytes) const {
        EXPECT_OK(barge_agree(context, "Folder::write"));
        if (barge_rank(context) == 0) write_file(path + "/" + name, bytes);
        EXPECT_OK(barge_agree(context, "Folder::write"));
        return path + "/" + name;
    }

    std::string path;

  private:
    barge_context *context;
};
