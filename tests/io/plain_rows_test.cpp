#include "reading.h"

namespace {

// The graph's fingerprint and its rows, or else the message.
std::string outcome_of(barge_context *context, const std::string &path, const barge_read_options &options) {
    const char *paths[] = {path.c_str()};
    barge_graph *graph = nullptr;
    barge_read_report report{};
    if (barge_graph_read(context, paths, 1, &options, &graph, &report) != BARGE_OK)
        return barge_context_message(context);
    const Graph owned(graph, barge_graph_destroy);
    return std::to_string(fingerprint_of_names(graph)) + " of " + std::to_string(report.rows);
}

// Whatever the vector kernel splits, the plain parser must split the same way.
TEST(PlainRows, AllInstructionSetsAgreeOnDamagedNames) {
    const Context plain(1, 0, BARGE_SIMD_PLAIN), best(1);
    if (plain.ranks > 1) GTEST_SKIP() << "one rank is enough";
    const Folder folder(plain);
    std::mt19937_64 random(5);
    const char *rows[] = {"ash,box\n",      "\"ash\",\"a, b\"\r\n",  "ash\tbox\n", "ash box\r\n", "\"a b\" \"c\"\n",
                          "ash;;box;2,5\n", "x,\"ash\",b,\"1.5\"\r", "ash|box|\n"};
    const char *headers[] = {"src,dst\n",          "src,dst\r\n",        "",          "", "",
                             "src;n;dst;weight\n", "n,src,dst,weight\r", "src|dst|\n"};
    const char *damage[] = {"\"", "\"\"", " ",  "\t", ",", ";",  "|",   "\r", "\n",          "\n#",           "\n%",
                            "#",  "# ",   "\\", "7",  "",  "NA", "\\N", "\v", "\nsrc,dst\n", "\n\xef\xbb\xbf"};
    size_t accepted = 0;
    for (size_t trial = 0; trial < 2400; trial++) {
        const size_t style = trial % std::size(rows);
        std::string text = headers[style];
        for (int row = 0; row < 10; row++) text += rows[style];
        for (size_t change = 0; change <= trial / 8 % 3; change++)
            text.replace(text.size() - 1 - random() % 30, random() % 4, damage[random() % std::size(damage)]);
        barge_read_options options{};
        options.reverse = trial % 5 == 0;
        options.comment = trial % 7 == 0 ? 'b' : '\0';
        const std::string path = folder.write("g", text), expected = outcome_of(plain, path, options);
        ASSERT_EQ(outcome_of(best, path, options), expected) << text;
        accepted += expected.rfind(path, 0) != 0;
    }
    EXPECT_GT(accepted, 600U);
}

// In a style, S and T stand for ids of any length.
std::string rows_of_integers(const std::string &style, std::mt19937_64 &random) {
    std::string text;
    for (int row = 0; row < 24; row++) {
        for (const char letter : style) {
            const uint64_t id = random() % 100000000 >> random() % 27;
            text += letter == 'S' || letter == 'T' ? std::to_string(id) : std::string(1, letter);
        }
    }
    return text;
}

TEST(PlainRows, AllInstructionSetsAgreeOnDamagedIntegers) {
    const Context plain(1, 0, BARGE_SIMD_PLAIN), best(1);
    if (plain.ranks > 1) GTEST_SKIP() << "one rank is enough";
    const Folder folder(plain);
    std::mt19937_64 random(6);
    const std::pair<const char *, const char *> styles[] = {
        {"", "S T\n"},
        {"", "S\tT\r\n"},
        {"src,dst\r", "S,T\r"},
        {"", "S, T\n"},
        {"", "   S   T \n"},
        {"", "\"S\",\"T\"\n"},
        {"", "S T {}\n"},
        {"", "S T {'weight': 2.5, 'a': \"b\"}\n"},
        {"src,dst,kind,note\n", "S,T,link,a note of more than thirty-two bytes\n"},
        {"src\tdst\tweight\tkind\n", "S\tT\t25\tlink\r\n"},
        {"kind;weight;dst;src\n", "link;7;T;S\n"}};
    const char *damage[] = {"\"", " ",   "\t", ",", ";",  "\r", "\n", "\n#", "\n #", " # ", "0",         "00",
                            "",   "inf", "-",  "x", ".0", ":",  "/",  "{",   "}",    "e5",  "123456789", "\xff"};
    const char *only_links[] = {"kind=link"};
    size_t accepted = 0;
    for (size_t trial = 0; trial < 2200; trial++) {
        const auto [header, style] = styles[trial % std::size(styles)];
        std::string text = header + rows_of_integers(style, random);
        for (size_t change = 0; change < trial % 3; change++)
            text.replace(text.size() - 1 - random() % 90, random() % 3, damage[random() % std::size(damage)]);
        barge_read_options options{};
        options.where = only_links;
        options.where_count = trial % 2 == 0 && std::string(header).find("kind") != std::string::npos;
        options.ids = trial % 5 == 0 ? BARGE_IDS_TEXT : BARGE_IDS_AUTO;
        const std::string path = folder.write("g", text), expected = outcome_of(plain, path, options);
        ASSERT_EQ(outcome_of(best, path, options), expected) << text;
        accepted += expected.rfind(path, 0) != 0;
    }
    EXPECT_GT(accepted, 1000U);
}

using Columns = Reading;

TEST_F(Columns, OfIntegersMayComeInAnyOrder) {
    std::string turned = "target,source,weight\n", later = "kind,target,weight,source\n";
    Arcs arcs;
    for (uint64_t row = 0; row < 900; row++) {
        const std::string source = std::to_string(barge_mix(row) >> row % 64), target = std::to_string(row * row * row);
        arcs.emplace_back(source, target, 2);
        turned.append(target).append(",").append(source).append(",2\n");
        later.append("a,").append(target).append(",2,").append(source).append("\n");
    }
    for (const std::string &text : {turned, later}) {
        EXPECT_TRUE(ReadsAs("g.csv", text, arcs));
        EXPECT_FALSE(summary.named);
    }
}

using Quotes = Reading;

// A piece that holds no quote cannot tell by itself that it is inside one.
TEST_F(Quotes, AFieldMayCoverSeveralPiecesThatLookLikeRows) {
    std::string rows, text = "source,target,note\n";
    Arcs arcs;
    for (int row = 0; row < 50000; row++) rows += "inside,inside,\n";
    for (int row = 0; row < 80000; row++) {
        arcs.emplace_back("v" + std::to_string(row % 999), "w" + std::to_string(row), 1);
        text += std::get<0>(arcs.back()) + "," + std::get<1>(arcs.back()) + ",";
        text += row % 30000 == 29999 ? "\"" + rows + "\"\n" : "text\n";
    }
    EXPECT_TRUE(ReadsAs("g.csv", text, arcs));
}

} // namespace
