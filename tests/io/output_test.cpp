#include "support/graphs.h"
#include "support/world.h"

#include <barge/detail/numbers.h>
#include <barge/scores.h>

#include <algorithm>
#include <cmath>
#include <sys/stat.h>
#include <unistd.h>

namespace {

using Output = std::unique_ptr<barge_output, decltype(&barge_output_destroy)>;

Output open_output(barge_context *context, const std::string &path) {
    barge_output *output = nullptr;
    EXPECT_OK(barge_output_open(context, path.c_str(), nullptr, 0, &output));
    return {output, barge_output_destroy};
}

// Halves, powers of ten and their neighbours, near ties, and every size down to subnormal.
double awkward_score(uint64_t id) {
    const uint64_t bits = barge_mix(id);
    const double fraction = static_cast<double>(bits >> 11) * 0x1p-53,
                 power = std::pow(10.0, 5 - static_cast<double>(bits % 24));
    const double scores[] = {fraction * power,
                             std::ldexp(static_cast<double>(bits % 64), -static_cast<int>(id % 20)),
                             power,
                             std::nextafter(power, 0),
                             0.25 + fraction * 1e-9,
                             std::ldexp(fraction, 1000 - static_cast<int>(bits % 2070)),
                             static_cast<double>(bits % 2000) * 5e-4 * power};
    return scores[id % 7];
}

std::string expected_table(uint64_t vertices, int digits, uint64_t top, char separator) {
    std::vector<std::tuple<long double, uint64_t, std::string>> rows;
    for (uint64_t id = 0; id < vertices; id++) {
        char text[40];
        snprintf(text, sizeof text, "%.*g", digits, awkward_score(id));
        rows.emplace_back(-strtold(text, nullptr), id, text);
    }
    std::sort(rows.begin(), rows.end());
    if (top > 0) rows.resize(std::min(rows.size(), top));
    std::string table = std::string("vertex") + separator + "score\n";
    for (const auto &[order, id, text] : rows) table += std::to_string(id) + separator + text + "\n";
    return table;
}

void write_scores(const Graph &graph, const std::string &path, int digits, uint64_t top) {
    barge_context *context = barge_graph_context(graph.get());
    std::vector<double> scores(barge_graph_slots(graph.get()));
    for (size_t slot = 0; slot < scores.size(); slot++)
        scores[slot] = awkward_score(barge_graph_ids(graph.get())[slot]);
    barge_scores_options options{};
    options.digits = digits;
    options.top = top;
    const Output output = open_output(context, path);
    EXPECT_OK(barge_scores_write(output.get(), graph.get(), scores.data(), &options, nullptr));
    EXPECT_OK(barge_output_commit(output.get()));
}

TEST(Scores, PrintAsPrintfDoesAndTieByPrintedValue) {
    const Context context;
    const Folder folder(context);
    const Graph graph = make_graph(context, path_edges(3000, true));
    for (int digits = 1; digits <= 17; digits++) {
        write_scores(graph, folder.path + "/out", digits, 0);
        if (context.rank == 0) {
            EXPECT_EQ(read_file(folder.path + "/out"), expected_table(3000, digits, 0, '\t')) << digits;
        }
    }
}

TEST(Scores, LongTablesTopsAndFileKinds) {
    const Context context;
    const Folder folder(context);
    const uint64_t vertices = 100000;
    const Graph graph = make_graph(context, path_edges(vertices, true));
    write_scores(graph, folder.path + "/all.tsv", 9, 0);
    write_scores(graph, folder.path + "/top.csv", 2, 777);
    if (HAS_GZIP) write_scores(graph, folder.path + "/all.tsv.gz", 9, vertices + 1);
    if (context.rank != 0) return;
    const std::string all = expected_table(vertices, 9, 0, '\t');
    EXPECT_TRUE(read_file(folder.path + "/all.tsv") == all);
    EXPECT_EQ(read_file(folder.path + "/top.csv"), expected_table(vertices, 2, 777, ','));
    if (HAS_GZIP) {
        EXPECT_TRUE(shell("gzip -dc " + folder.path + "/all.tsv.gz") == all);
    }
}

TEST(Scores, ThoseThatCannotBeRankedAreRefused) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(50));
    const std::vector<double> scores(barge_graph_slots(graph.get()), context.is_last() ? NAN : 1);
    EXPECT_EQ(barge_scores_write(open_output(context, "/dev/null").get(), graph.get(), scores.data(), nullptr, nullptr),
              BARGE_ERROR_ARGUMENT);
}

TEST(Output, ReplacesAFileOnlyWhenCommittedAndKeepsItsModeAndLinks) {
    const Context context;
    const Folder folder(context);
    const std::string file = folder.write("file", "old"), link = folder.path + "/link";
    if (context.rank == 0) {
        EXPECT_EQ(chmod(file.c_str(), 0640) + symlink("file", link.c_str()), 0);
    }
    for (const bool commits : {false, true}) {
        Output output = open_output(context, link);
        EXPECT_OK(barge_output_print(output.get(), "new"));
        EXPECT_EQ(read_file(file), "old");
        if (commits) {
            EXPECT_OK(barge_output_commit(output.get()));
        }
        output.reset();
        if (context.rank == 0) {
            EXPECT_EQ(list_folder(folder.path), (std::set<std::string>{"file", "link"}));
        }
    }
    struct stat status {};
    EXPECT_EQ(read_file(file), "new");
    EXPECT_EQ(stat(file.c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0640U);
}

TEST(Output, AFailureOnOneRankLeavesTheOldFile) {
    const Context context;
    const Folder folder(context);
    const std::string file = folder.write("file", "old");
    const Output output = open_output(context, file);
    EXPECT_OK(barge_output_print(output.get(), "new"));
    if (context.is_last()) barge_fail(context, BARGE_ERROR_OUTPUT, "disk full");
    EXPECT_EQ(barge_output_print(output.get(), "more"), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(barge_output_commit(output.get()), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(read_file(file), "old");
}

TEST(Output, BadPathsAreRefusedAtOnce) {
    const Context context;
    const Folder folder(context);
    const std::string input = folder.write("input", "1 2\n");
    const char *inputs[] = {input.c_str()};
    barge_output *output = nullptr;
    EXPECT_EQ(barge_output_open(context, (folder.path + "/./input").c_str(), inputs, 1, &output), BARGE_ERROR_ARGUMENT);
    for (const std::string &path : {folder.path + "/no/file", folder.path + "/no/folder/", input + "/file"}) {
        EXPECT_EQ(barge_output_open(context, path.c_str(), nullptr, 0, &output), BARGE_ERROR_OUTPUT) << path;
        EXPECT_TRUE(Contains(context.message(), path));
    }
}

} // namespace
