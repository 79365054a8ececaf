// Tables of vertices: their order, their numbers and their names, in each format.
#include "support/graphs.h"
#include "support/outputs.h"

#include <barge/partition.h>
#include <barge/scores.h>

#include <algorithm>
#include <cmath>

namespace {

// Halves, powers of ten and their neighbours, near ties, and every size down to subnormal, of either sign.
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
    const double score = scores[id % 7];
    if (id % 500 == 499) return id % 1000 == 999 ? HUGE_VAL : -HUGE_VAL;
    return id % 5 == 0 && score > 0 ? -score : score;
}

std::string expected_table(uint64_t vertices, int digits, uint64_t top, char separator) {
    std::vector<std::tuple<long double, uint64_t, std::string>> rows;
    for (uint64_t id = 0; id < vertices; id++) {
        char text[40];
        snprintf(text, sizeof text, "%.*g", digits, awkward_score(id));
        rows.emplace_back(-strtold(text, nullptr), id,
                          std::string(text) + (std::isinf(awkward_score(id)) ? "inity" : ""));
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
    if (HAS_ZSTD) write_scores(graph, folder.path + "/all.tsv.zst", 9, 0);
    if (HAS_XZ) write_scores(graph, folder.path + "/top.csv.xz", 2, 777);
    if (HAS_BZIP2) write_scores(graph, folder.path + "/top.csv.bz2", 2, 777);
    if (context.rank != 0) return;
    const std::string all = expected_table(vertices, 9, 0, '\t');
    EXPECT_TRUE(read_file(folder.path + "/all.tsv") == all);
    const std::string top = expected_table(vertices, 2, 777, ',');
    EXPECT_EQ(read_file(folder.path + "/top.csv"), top);
    EXPECT_TRUE(!HAS_GZIP || shell("gzip -dc " + folder.path + "/all.tsv.gz") == all);
    EXPECT_TRUE(!HAS_ZSTD || shell("zstd -dc <" + folder.path + "/all.tsv.zst") == all);
    EXPECT_TRUE(!HAS_XZ || shell("xz -dc " + folder.path + "/top.csv.xz") == top);
    EXPECT_TRUE(!HAS_BZIP2 || shell("bzip2 -dc " + folder.path + "/top.csv.bz2") == top);
}

TEST(Scores, ThoseThatCannotBeRankedAreRefused) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(50));
    const std::vector<double> scores(barge_graph_slots(graph.get()), context.is_last() ? NAN : 1);
    EXPECT_EQ(barge_scores_write(open_output(context, "/dev/null").get(), graph.get(), scores.data(), nullptr, nullptr),
              BARGE_ERROR_ARGUMENT);
}

class Table : public testing::Test {
  protected:
    std::string saved(const Graph &graph, const std::string &name, const std::vector<barge_column> &columns,
                      const barge_scores_options &options = {}) const {
        const std::string path = folder.path + "/" + name;
        EXPECT_OK(barge_table_save(path.c_str(), graph.get(), columns.data(), columns.size(), &options));
        return read_file(path);
    }

    // A star whose leaves have these names.
    Graph named_graph(const std::vector<std::string> &names) const {
        std::string text = "source,target\n";
        for (const std::string &name : names) {
            text += "hub,\"";
            for (const char byte : name) text.append(byte == '"' ? 2 : 1, byte);
            text += "\"\n";
        }
        barge_read_options options{};
        options.ids = BARGE_IDS_TEXT;
        return read_graph(context, folder.write("star.csv", text), options);
    }

    const Context context;
    const Folder folder{context};
};

TEST_F(Table, HasColumnsOfEveryTypeInTheOrderOfAny) {
    struct State {
        double real;
        float single;
        int32_t small;
        int64_t large;
        uint32_t count;
        uint64_t huge, parent;
    };
    const State by_name[] = {{NAN, 0.5F, -1, INT64_MIN, UINT32_MAX, UINT64_MAX, 2},
                             {-HUGE_VAL, -2, INT32_MIN, INT64_MAX, 0, 0, 0},
                             {-1e-300, HUGE_VALF, 7, -1, 5, 9, 1}};
    const Graph graph = named_graph({"a", "b"});
    std::vector<State> states(barge_graph_slots(graph.get()) + 1);
    for (size_t slot = 0; slot + 1 < states.size(); slot++) states[slot] = by_name[barge_graph_ids(graph.get())[slot]];
    const State &first = states[0];
    const std::vector<barge_column> columns = {{"real", BARGE_COLUMN_DOUBLE, &first.real, sizeof first},
                                               {"single", BARGE_COLUMN_FLOAT, &first.single, sizeof first},
                                               {"small", BARGE_COLUMN_INT32, &first.small, sizeof first},
                                               {"large", BARGE_COLUMN_INT64, &first.large, sizeof first},
                                               {"count", BARGE_COLUMN_UINT32, &first.count, sizeof first},
                                               {"huge", BARGE_COLUMN_UINT64, &first.huge, sizeof first},
                                               {"a,b", BARGE_COLUMN_VERTEX, &first.parent, sizeof first}};
    const std::string header = "vertex,real,single,small,large,count,huge,\"a,b\"\n";
    const std::map<char, std::string> rows = {
        {'a', "a,nan,0.5,-1,-9223372036854775808,4294967295,18446744073709551615,hub\n"},
        {'b', "b,-infinity,-2,-2147483648,9223372036854775807,0,0,a\n"},
        {'h', "hub,-1e-300,infinity,7,-1,5,9,b\n"}};
    barge_scores_options options{};
    for (const std::string order : {"hab", "hab", "bha", "ahb", "ahb", "ahb"}) {
        options.sort_column++;
        EXPECT_EQ(saved(graph, "t.csv", columns, options),
                  header + rows.at(order[0]) + rows.at(order[1]) + rows.at(order[2]));
    }
    options.sort_column = 3;
    options.top = 2;
    options.lowest_first = options.by_vertex = true;
    EXPECT_EQ(saved(graph, "t.csv", columns, options), header + rows.at('a') + rows.at('h'));
    EXPECT_EQ(saved(graph, "t.jsonl", {columns[1], columns[0], columns[6]}),
              "{\"vertex\":\"hub\",\"single\":null,\"real\":-1e-300,\"a,b\":\"b\"}\n"
              "{\"vertex\":\"a\",\"single\":0.5,\"real\":null,\"a,b\":\"hub\"}\n"
              "{\"vertex\":\"b\",\"single\":-2,\"real\":null,\"a,b\":\"a\"}\n");
    options.sort_column = columns.size();
    EXPECT_EQ(barge_table_save("/dev/null", graph.get(), columns.data(), columns.size(), &options),
              BARGE_ERROR_ARGUMENT);
}

TEST_F(Table, ColumnsStayWithTheirVerticesInALongTable) {
    const uint64_t vertices = 40000;
    const Graph graph = make_graph(context, path_edges(vertices, true), false, {}, {0, barge_partition_hash});
    const uint64_t *ids = barge_graph_ids(graph.get());
    std::vector<int64_t> negated(ids, ids + barge_graph_slots(graph.get()));
    for (int64_t &value : negated) value = -value;
    std::string expected;
    for (uint64_t id = vertices; id-- > 0;) {
        expected += "{\"vertex\":" + std::to_string(id) + ",\"id\":" + std::to_string(id) +
                    ",\"minus\":" + std::to_string(-static_cast<int64_t>(id)) + "}\n";
    }
    EXPECT_TRUE(saved(graph, "t.jsonl",
                      {{"id", BARGE_COLUMN_UINT64, ids}, {"minus", BARGE_COLUMN_INT64, negated.data()}}) == expected);
}

TEST_F(Table, NamesStayTextAndStayApart) {
    const struct {
        std::string name, tsv, csv, ldbc, json;
    } cases[] = {{"=a", "=a", "'=a", "=a", "=a"},
                 {"'=a", "'=a", "''=a", "'=a", "'=a"},
                 {"'a", "'a", "'a", "'a", "'a"},
                 {"a b", "a b", "a b", "\"a b\"", "a b"},
                 {"a\"\t\\", R"(a"\t\\)", "\"a\"\"\t\\\"", "\"a\"\"\t\\\"", R"(a\"\u0009\\)"},
                 {"\xc3\xa9 \xe9", "\xc3\xa9 \xe9", "\xc3\xa9 \xe9", "\"\xc3\xa9 \xe9\"", "\xc3\xa9 \\u00e9"}};
    for (const auto &spelling : cases) {
        const Graph graph = named_graph({spelling.name});
        ASSERT_TRUE(graph) << context.message();
        const std::vector<barge_column> degrees = {{"n", BARGE_COLUMN_UINT32, barge_graph_out_degrees(graph.get())}};
        EXPECT_EQ(saved(graph, "t", degrees), "vertex\tn\nhub\t1\n" + spelling.tsv + "\t0\n");
        EXPECT_EQ(saved(graph, "t.CSV", degrees), "vertex,n\nhub,1\n" + spelling.csv + ",0\n");
        EXPECT_TRUE(Contains(saved(graph, "t.ndjson", degrees), "\n{\"vertex\":\"" + spelling.json + "\",\"n\":0}\n"));
        barge_scores_options ldbc{};
        ldbc.format = BARGE_TABLE_LDBC;
        EXPECT_TRUE(Contains("\n" + saved(graph, "t", degrees, ldbc), "\n" + spelling.ldbc + " 0\n"));
    }
}

} // namespace
