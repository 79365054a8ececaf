#include "support/fingerprint.h"

#include <barge/read.h>

namespace {

constexpr barge_simd instruction_sets[] = {BARGE_SIMD_PLAIN, BARGE_SIMD_AVX2, BARGE_SIMD_AVX512};

struct Outcome {
    barge_status status;
    Graph graph;
    barge_read_report report;
};

Outcome read(barge_context *context, const std::vector<std::string> &files,
             barge_direction direction = BARGE_AS_DECLARED, barge_ids ids = BARGE_IDS_AUTO) {
    std::vector<const char *> paths(files.size());
    for (size_t i = 0; i < files.size(); i++) paths[i] = files[i].c_str();
    barge_read_options options{};
    options.direction = direction;
    options.ids = ids;
    barge_graph *graph = nullptr;
    barge_read_report report{};
    const barge_status status = barge_graph_read(context, paths.data(), paths.size(), &options, &graph, &report);
    return {status, {graph, barge_graph_destroy}, report};
}

testing::AssertionResult ReadsAs(barge_context *context, const std::string &path, const Edges &edges) {
    const Outcome outcome = read(context, {path});
    if (outcome.status != BARGE_OK) return testing::AssertionFailure() << barge_context_message(context);
    return HasArcs(outcome.graph.get(), edges);
}

testing::AssertionResult IsRefused(barge_context *context, const std::string &path, const std::string &reason,
                                   barge_ids ids = BARGE_IDS_AUTO) {
    const Outcome outcome = read(context, {path}, BARGE_AS_DECLARED, ids);
    if (outcome.status != BARGE_ERROR_INPUT || outcome.graph)
        return testing::AssertionFailure() << "status " << outcome.status;
    return Contains(barge_context_message(context), reason);
}

// Ids of every length from 1 to 20 digits.
Edges edges_of_all_lengths(size_t count) {
    Edges edges = uniform_edges(UINT64_MAX, count, 1);
    for (size_t i = 0; i < count; i++) edges[i] = {edges[i].source >> i % 64, edges[i].target >> i / 7 % 64};
    edges.push_back({UINT64_MAX, 0});
    return edges;
}

TEST(Read, TheSameGraphHoweverItIsWritten) {
    const std::pair<const char *, const char *> styles[] = {
        {" ", "\n"},        {"\t", "\r\n"},       {",", "\n"},     {" ; ", "\r"},
        {"|", "\n|\n"},     {"  \t", " \n\n  "},  {" ", "\r\r\n"}, {" ", " 1.5 -3\n"},
        {"\t", "\t17\r\n"}, {",", ",\"a, b\"\n"}, {" ", " {}\n"},  {" ", " # why\n% and\n"}};
    const Edges edges = edges_of_all_lengths(1500);
    for (const barge_simd simd : instruction_sets) {
        const Context context(2, 0, simd);
        const Folder folder(context);
        for (const auto &[between, after] : styles)
            EXPECT_TRUE(ReadsAs(context, folder.write("g", as_text(edges, between, after)), edges))
                << between << after << simd;
        std::string text = "\xef\xbb\xbf# " + std::string(40000, 'c') + "\n\n" + as_text(edges);
        text.pop_back();
        EXPECT_TRUE(ReadsAs(context, folder.write("g", text), edges));
    }
}

TEST(Read, PiecesAndRanksMaySplitALineAnywhere) {
    const Context context;
    const Folder folder(context);
    const Edges edges = with_ids(uniform_edges(90, 30000, 2), 1, 100);
    for (size_t shift = 0; shift < 10; shift++) {
        const std::string text = as_text({edges[0]}, " ", "\r\n") + "#" + std::string(300000 + shift, '-') + "\r\n" +
                                 as_text(edges, " ", "\r\n");
        Edges expected = edges;
        expected.push_back(edges[0]);
        EXPECT_TRUE(ReadsAs(context, folder.write("g", text), expected)) << shift;
    }
}

TEST(Read, TheFirstBadLineIsNamedWhereverItIs) {
    const char *bad_lines[] = {"7",
                               "7 ",
                               "7 x",
                               "x 7",
                               "7 8x",
                               "-7 8",
                               "7 +8",
                               "7 8.5",
                               "7,8",
                               "7 8 9",
                               "7 8\r9 9",
                               "18446744073709551616 1",
                               "1 99999999999999999999999",
                               "7 \xc3\xa9",
                               "7\v8"};
    const std::string good = as_text(uniform_edges(1000, 2500, 3));
    for (const barge_simd simd : instruction_sets) {
        const Context context(2, 0, simd);
        const Folder folder(context);
        size_t repeats = 0;
        for (const char *bad : bad_lines) {
            std::string text = "# comment\n";
            repeats = (repeats + 7) % 30;
            for (size_t i = 0; i <= repeats; i++) text += good;
            text.append(bad).append("\n").append(good).append("also bad\n").append(good);
            EXPECT_TRUE(IsRefused(context, folder.write("g.txt", text),
                                  "g.txt:" + std::to_string(2500 * (repeats + 1) + 2) + ": ", BARGE_IDS_INTEGER))
                << bad;
        }
        EXPECT_TRUE(
            IsRefused(context, folder.write("g.txt", good + std::string("7\0 8\n", 5)), "g.txt:2501: \"7\\x00\""));
        EXPECT_TRUE(IsRefused(context, folder.write("g.txt", as_text(path_edges(9000), " ", " 5\n") + "12 3"),
                              "g.txt:9001: found 2 columns"));
    }
}

// Whatever the vector kernels accept, the plain parser must read the same way.
TEST(Read, AllInstructionSetsAgreeOnDamagedRows) {
    const Context plain(1, 0, BARGE_SIMD_PLAIN), best(1);
    if (plain.ranks > 1) GTEST_SKIP() << "one rank is enough";
    const Folder folder(plain);
    std::mt19937_64 random(4);
    const std::string alphabet = "0019  \t,\r\n#-./:x";
    for (int trial = 0; trial < 1500; trial++) {
        std::string text = as_text(uniform_edges(uint64_t{2} << trial % 56, 4, random()), trial % 3 ? " " : ",",
                                   trial % 2   ? "\n"
                                   : trial % 3 ? " 3 4\n"
                                               : ",3\r\n");
        for (int change = 0; change < 1 + trial % 2; change++)
            text[random() % text.size()] = alphabet[random() % alphabet.size()];
        const std::string path = folder.write("g", text);
        const Outcome expected = read(plain, {path}), found = read(best, {path});
        ASSERT_EQ(found.status, expected.status) << text;
        if (found.status != BARGE_OK)
            ASSERT_EQ(best.message(), plain.message());
        else
            ASSERT_EQ(by_id(found.graph.get(), barge_graph_out_degrees(found.graph.get())),
                      by_id(expected.graph.get(), barge_graph_out_degrees(expected.graph.get())));
    }
}

TEST(Read, OtherKindsOfFileAreNamedNotMisread) {
    const Context context;
    const Folder folder(context);
    const size_t size = context.rank == 0 ? 65 << 20 : 0;
    const std::string cases[][3] = {{"g", "1 2 3\n2 3\n", "--format adjacency"},
                                    {"g", "% bip unweighted\n1 1\n", "bipartite"},
                                    {"g",
                                     "\xff\xfe"
                                     "1",
                                     "UTF-16"},
                                    {"g", "", "no edges"},
                                    {"g", "# nothing\n\n", "no edges"},
                                    {"g", std::string(size, '1'), "g:1: the line is longer"},
                                    {"g", "1 2\n#" + std::string(size, 'x') + "\n3 4\n", "g:2: the line is longer"}};
    for (const auto &[name, text, reason] : cases) EXPECT_TRUE(IsRefused(context, folder.write(name, text), reason));
    EXPECT_TRUE(IsRefused(context, folder.path + "/missing", "missing: No such file"));
    EXPECT_TRUE(IsRefused(context, folder.path + "/g/", "Not a directory"));
}

TEST(Read, WhatAFileDeclaresIsHonouredUnlessOverridden) {
    const Context context;
    const Folder folder(context);
    const Edges edges = {{1, 2}, {2, 3}};
    for (const std::string comment : {"# Undirected graph: g\n", "% sym unweighted\n"}) {
        const std::string path = folder.write("g", comment + as_text(edges));
        EXPECT_TRUE(ReadsAs(context, path, both_ways(edges)));
        EXPECT_TRUE(HasArcs(read(context, {path}, BARGE_DIRECTED).graph.get(), edges));
        EXPECT_EQ(read(context, {folder.write("first", "5 6\n"), path}).status, BARGE_ERROR_INPUT);
    }
}

TEST(Read, SeveralFilesMakeOneGraph) {
    const Context context;
    const Folder folder(context);
    const Outcome outcome =
        read(context, {folder.write("a", ""), folder.write("b", "1 2"), folder.write("c", "2,3,9\n")});
    ASSERT_OK(outcome.status);
    EXPECT_TRUE(HasArcs(outcome.graph.get(), {{1, 2}, {2, 3}}));
    EXPECT_EQ(outcome.report.files, 3U);
}

TEST(Gzip, MembersJoinAnywhereAndBadLinesKeepTheirNumbers) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    for (const int threads : {1, 4}) {
        const Context context(threads);
        const Folder folder(context);
        const Edges edges = uniform_edges(900, 200000, 5);
        const std::string text = as_text(edges);
        const auto pack = [&](const std::string &part) { return context.rank == 0 ? gzipped(part) : ""; };
        const std::string members = pack(text.substr(0, 333333)) + pack("") + pack(text.substr(333333));
        EXPECT_TRUE(ReadsAs(context, folder.write("g", members + std::string(9, '\0')), edges));
        EXPECT_TRUE(IsRefused(context,
                              folder.write("g", std::string(members).append(pack("5\n" + text)).append(pack("x\n"))),
                              "g:200001: "));
        EXPECT_TRUE(IsRefused(context,
                              folder.write("g", members + pack(std::string(context.rank == 0 ? 65 << 20 : 0, '1'))),
                              "g:200001: the line is longer"));
        EXPECT_TRUE(IsRefused(context, folder.write("g", members + "1 2\n3 4\n5 6\n"), "corrupt"));
    }
}

TEST(Gzip, EveryCutAndEveryDamagedByteIsRefused) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    const Context context;
    const Folder folder(context);
    const size_t header = 15, step = context.ranks == 1 ? 1 : 17;
    for (const size_t count : {size_t{60}, size_t{6000}}) {
        const std::string whole = gzipped(as_text(uniform_edges(1000, count, 6)));
        for (size_t at = whole.size() - 1; at > header + step * count / 60; at -= step * count / 60) {
            EXPECT_TRUE(
                IsRefused(context, folder.write("g.gz", whole.substr(0, at)), "g.gz: the gzip data is cut short"))
                << at;
            std::string damaged = whole;
            damaged[at] ^= 1;
            EXPECT_TRUE(IsRefused(context, folder.write("g.gz", damaged), "g.gz: the gzip data is c")) << at;
        }
    }
}

} // namespace
