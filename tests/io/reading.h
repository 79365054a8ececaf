// A fixture that writes a file, reads it, and compares the graph with arcs between names.
#pragma once

#include "ids/ids.h"
#include "support/graphs.h"
#include "support/world.h"

#include <barge/names.h>
#include <barge/read.h>
#include <barge/vertices.h>

#include <functional>

using Arc = std::tuple<std::string, std::string, double>;
using Arcs = std::vector<Arc>;

inline uint64_t hash_of(const Arc &arc) {
    return std::hash<std::string>()(std::get<0>(arc) + '\1' + std::get<1>(arc) + '\1' +
                                    std::to_string(std::get<2>(arc)));
}

// A sum of hashes of the arcs, as they are named.
inline uint64_t fingerprint_of_names(barge_graph *graph) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency rows{};
    EXPECT_OK(barge_graph_adjacency(graph, &rows));
    std::vector<uint64_t> ends;
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++)
        for (uint64_t edge = rows.starts[slot]; edge < rows.starts[slot + 1]; edge++)
            ends.insert(ends.end(), {barge_graph_ids(graph)[slot], barge_edge_target(&rows, edge).id});
    barge_text_list texts{};
    EXPECT_OK(barge_graph_captions(graph, ends.data(), ends.size(), true, &texts));
    const auto name = [&](size_t i) {
        return texts.items[i].size ? std::string(texts.items[i].bytes, texts.items[i].size) : std::to_string(ends[i]);
    };
    uint64_t sum = 0;
    for (size_t edge = 0; edge < ends.size() / 2; edge++)
        sum += hash_of({name(2 * edge), name(2 * edge + 1), barge_edge_weight(&rows, edge)});
    barge_text_list_release(&texts);
    EXPECT_OK(barge_reduce(context, &sum, 1, BARGE_UINT64, BARGE_SUM));
    return sum;
}

class Reading : public testing::Test {
  protected:
    testing::AssertionResult ReadsAs(const std::string &name, const std::string &text, const Arcs &arcs,
                                     const barge_read_options &options = {}) {
        return PathReadsAs(folder.write(name, text), arcs, options);
    }

    testing::AssertionResult PathReadsAs(const std::string &path, const Arcs &arcs,
                                         const barge_read_options &options = {}) {
        const char *paths[] = {path.c_str()};
        barge_graph *graph = nullptr;
        if (barge_graph_read(context, paths, 1, &options, &graph, &report) != BARGE_OK)
            return testing::AssertionFailure() << context.message();
        const Graph owned(graph, barge_graph_destroy);
        summary = barge_graph_summarize(graph);
        uint64_t expected = 0;
        for (const Arc &arc : arcs) expected += hash_of(arc);
        if (fingerprint_of_names(graph) == expected) return testing::AssertionSuccess();
        return testing::AssertionFailure()
               << "other arcs: " << summary.arcs << " of " << arcs.size() << ", as " << report.description;
    }

    testing::AssertionResult IsRefused(const std::string &name, const std::string &text, const std::string &reason,
                                       const barge_read_options &options = {}) {
        const std::string outcome = ReadsAs(name, text, {}, options).message();
        return outcome.rfind(folder.path, 0) == 0 ? Contains(outcome, reason)
                                                  : testing::AssertionFailure() << "it was read: " << outcome;
    }

    const Context context{2};
    const Folder folder{context};
    barge_read_report report{};
    barge_graph_summary summary{};
};
