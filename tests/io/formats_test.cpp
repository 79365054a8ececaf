// Writes seeded random graphs in every format, and reads them back.
#include "reading.h"

#include <algorithm>
#include <sstream>

namespace {

using Formats = Reading;
using Namer = std::function<std::string(uint64_t)>;
const Namer from_one = [](uint64_t id) { return std::to_string(id + 1); };
const Namer plain = [](uint64_t id) { return "v" + std::to_string(id * 7919); };

// Names that hold everything a field can be confused with.
const Namer awkward = [](uint64_t id) {
    const char *parts[] = {"a,b",      "\"q\"", "two\nlines", "\n# no comment,\"\n", "x;y|z", " pad ",
                           "\xc3\x89", "\",\"", "5\" disk"};
    return std::to_string(id) + parts[id % 9] + parts[id / 9 % 9];
};

Arcs random_arcs(size_t count, uint64_t seed, const Namer &name, bool weighted) {
    Arcs arcs;
    for (const barge_edge &edge : uniform_edges(count / 4 + 2, count, seed))
        arcs.emplace_back(name(edge.source), name(edge.target),
                          weighted ? static_cast<double>(arcs.size() % 41) / 4 : 1);
    return arcs;
}

Arcs both_ways(Arcs arcs) {
    for (size_t i = 0, count = arcs.size(); i < count; i++)
        if (const auto [source, target, weight] = arcs[i]; source != target) arcs.emplace_back(target, source, weight);
    return arcs;
}

std::string in_quotes(const std::string &name) {
    std::string text = "\"";
    for (const char c : name) text.append(c == '"' ? 2 : 1, c);
    return text + '"';
}

// In `pattern`, S, T and W stand for the source, target and weight; s and t are quoted, and w has a decimal comma.
std::string rows_of(const Arcs &arcs, const std::string &pattern) {
    std::string text;
    for (const auto &[source, target, weight] : arcs) {
        std::ostringstream number;
        number << weight;
        std::string comma = number.str();
        std::replace(comma.begin(), comma.end(), '.', ',');
        for (size_t i = 0; i < pattern.size(); i++) {
            const char c = pattern[i] == '$' ? pattern[++i] : '\0';
            text += c == 'S'   ? source
                    : c == 'T' ? target
                    : c == 'W' ? number.str()
                    : c == 's' ? in_quotes(source)
                    : c == 't' ? in_quotes(target)
                    : c == 'w' ? comma
                               : pattern.substr(i, 1);
        }
    }
    return text;
}

std::string lists_of(const Arcs &arcs, size_t vertices, bool metis) {
    std::vector<std::string> rows(vertices);
    for (const Arc &arc : arcs) rows[std::stoul(std::get<0>(arc)) - 1] += rows_of({arc}, metis ? " $T $W" : " $T");
    std::string text;
    for (size_t row = 0; row < vertices; row++)
        text += (metis ? (row % 9 ? "7" : "% note\n7") : std::to_string(row + 1) + ":") + rows[row] + "\n";
    return text;
}

// Small files stay on rank 0, and large ones are split over ranks and threads.
constexpr size_t sizes[] = {12, 40000};

TEST_F(Formats, TablesOfNamesHoweverTheyAreSaved) {
    const char *styles[][2] = {{"source,target,weight\n", "$S,$T,$W\n"},
                               {"\xef\xbb\xbfWEIGHT;To;From\r\n", "$w;$T;$S\r\n"},
                               {"My links\n\n,,\nsrc, dst, weight\n", "$s, $t, $W\n,,\n"},
                               {"Source_ID\tnote\tTarget_ID\tWeight\r", "$S\t\t$T\t$W\r"},
                               {"payer|payee|weight\n", "$S|$T|$W\n"},
                               {"# by NetworkX\n", "$S $T {'a': 1, 'weight': $W}\n"},
                               {"sep=;\n\"\";\"a\";\"b\";\"weight\"\n", "1;$s;$t;$w\n"}};
    for (const size_t size : sizes) {
        const Arcs arcs = random_arcs(size, size, plain, true);
        for (const auto &[top, pattern] : styles)
            EXPECT_TRUE(ReadsAs("g", top + rows_of(arcs, pattern), arcs)) << top << size;
    }
}

TEST_F(Formats, ResearchCollections) {
    for (const size_t size : sizes) {
        Arcs arcs = random_arcs(size, size, from_one, true), unweighted = random_arcs(size, size, from_one, false),
             loopless;
        std::copy_if(arcs.begin(), arcs.end(), std::back_inserter(loopless),
                     [](const Arc &arc) { return std::get<0>(arc) != std::get<1>(arc); });
        const size_t vertices = size / 4 + 5;
        const std::string n = std::to_string(vertices) + " ", m = std::to_string(size) + "\n";
        const std::tuple<const char *, std::string, Arcs> files[] = {
            {"g",
             "%%MatrixMarket matrix coordinate real general\n% x\n" + (n + n).append(m) + rows_of(arcs, "$S $T $W\n"),
             arcs},
            {"g", "%MatrixMarket matrix coordinate pattern symmetric\n" + (n + n).append(m) + rows_of(arcs, "$S $T\n"),
             both_ways(unweighted)},
            {"g", ("c a road\np sp " + n).append(m) + rows_of(arcs, "a $S $T 17\n"), unweighted},
            {"g", ("p tw " + n).append(m) + rows_of(arcs, "$S $T\nc\n"), both_ways(unweighted)},
            {"g.graph", n + std::to_string(loopless.size()) + " 011\n" + lists_of(both_ways(loopless), vertices, true),
             both_ways(loopless)},
            {"g.adjlist", lists_of(arcs, vertices, false), unweighted}};
        for (const auto &[name, text, expected] : files) {
            EXPECT_TRUE(ReadsAs(name, text, expected)) << text.substr(0, 50);
            EXPECT_EQ(summary.vertices, vertices);
            EXPECT_EQ(report.rows, summary.edges);
            if (name != std::string("g.adjlist")) {
                EXPECT_TRUE(IsRefused(name, text.substr(0, text.rfind('\n', text.size() * 3 / 4) + 1), "cut short"));
            }
        }
        EXPECT_TRUE(ReadsAs("g", "% sym positive\n" + rows_of(arcs, "$S\t$T\t$W\t99\n"), both_ways(arcs)));
    }
}

// A comment before the last rows moves them, a byte at a time, across the first boundary between pieces. On one rank
// that tries every offset; on several, the ranks' own boundaries move through the rows before it.
TEST_F(Formats, ASplitAtAnyOffsetIsExact) {
    const size_t piece = 256 << 10, step = context.ranks == 1 ? 1 : 13;
    const Arcs first = random_arcs(220, 1, awkward, true), last = random_arcs(5, 2, awkward, true),
               numbers = random_arcs(6, 3, from_one, true);
    Arcs all = first;
    all.insert(all.end(), last.begin(), last.end());
    const std::string head = rows_of(first, "$s,$t,$W\r\n"), tail = rows_of(last, "$s,$t,$W\r\n");
    for (size_t offset = 0; offset < tail.size(); offset += step)
        ASSERT_TRUE(ReadsAs("g",
                            ("source,target,weight\r\n" + head)
                                .append("# ,\"")
                                .append(piece - head.size() - offset - 6, '-')
                                .append("\r\n")
                                .append(tail),
                            all))
            << offset;
    const std::pair<const char *, std::string> others[] = {
        {"%%MatrixMarket matrix coordinate real general\n9 9 7\n1 1 0\n", rows_of(numbers, "$S $T $W\n")},
        {"% asym positive\n1 1 0\n", rows_of(numbers, "$S $T $W\r\n")}};
    all = numbers;
    all.emplace_back("1", "1", 0);
    for (const auto &[top, rows] : others)
        for (size_t offset = 0; offset < rows.size(); offset += step)
            ASSERT_TRUE(ReadsAs("g", std::string(top).append(piece - 7 - offset, '%').append("\n").append(rows), all))
                << top << offset;
    const Arcs path = {{"1", "2", 1}, {"2", "1", 1}, {"2", "4", 1}, {"4", "2", 1}};
    const std::string lists[][3] = {{"g.graph", "4 2\n2\n", "1 4\n\n2\n"},
                                    {"g.adjlist", "1 2\n", "2: 1 4\n4 2\n"},
                                    {"g.gr", "p sp 4 4\na 1 2 9\n", "a 2 1 9\na 2 4 9\na 4 2 9\n"}};
    for (const auto &[name, top, rows] : lists)
        for (size_t offset = 0; offset < rows.size() + 9; offset += step)
            ASSERT_TRUE(ReadsAs(
                name, std::string(top).append(piece - offset, name == "g.gr" ? 'c' : '%').append("\n").append(rows),
                path))
                << name << offset;
}

TEST_F(Formats, QuotedLineEndsInLargeFilesAndStreams) {
    Arcs arcs = random_arcs(30000, 4, awkward, false);
    std::get<0>(arcs[20000]) = "long" + rows_of(random_arcs(40000, 5, plain, false), "$S,$T\n");
    const std::string text = "source,target\n" + rows_of(arcs, "$s,$t\n");
    EXPECT_TRUE(ReadsAs("g", text, arcs));
    const std::string line = ":" + std::to_string(1 + std::count(text.begin(), text.end(), '\n')) + ": ";
    EXPECT_TRUE(IsRefused("g", text + "a,\"b\nc,d\n", line + "a quote is not closed"));
    if (!HAS_GZIP) return;
    EXPECT_TRUE(ReadsAs("g", context.rank == 0 ? gzipped(text) : "", arcs));
    EXPECT_TRUE(IsRefused("g", context.rank == 0 ? gzipped(text + "a,b,c\n") : "", line + "found 3 columns"));
}

TEST_F(Formats, OtherCompressorsAndUtf16) {
    const Arcs arcs = random_arcs(
        20000, 6, [](uint64_t id) { return "\xf0\x9f\x9a\xa2" + std::to_string(id); }, false);
    const std::string path = folder.write("plain", "from\tto\n" + rows_of(arcs, "$S\t$T\n"));
    for (const std::string filter : {"iconv -f UTF-8 -t UTF-16", "xz -1", "bzip2", "zstd"}) {
        if ((filter[0] == 'x' && !HAS_XZ) || (filter[0] == 'b' && !HAS_BZIP2) || (filter[0] == 'z' && !HAS_ZSTD))
            continue;
        const std::string bytes = context.rank == 0 ? shell((filter + " <").append(path)) : "1234";
        EXPECT_TRUE(ReadsAs("g", bytes, arcs)) << filter;
        EXPECT_TRUE(IsRefused("g", bytes.substr(0, bytes.size() - 3), "cut short")) << filter;
    }
}

TEST_F(Formats, OneNameAnywhereMakesAllIdsText) {
    Arcs arcs = random_arcs(50000, 7, from_one, false);
    std::get<1>(arcs[41000]) = "007";
    EXPECT_TRUE(ReadsAs("g", rows_of(arcs, "$S $T\n"), arcs));
    EXPECT_TRUE(summary.named);
    EXPECT_TRUE(Contains(report.notes, "g:41001"));
    EXPECT_TRUE(IsRefused("g", "1 2\n#tag 3\n" + rows_of(arcs, "$S $T\n"), "g:2: this line could be a comment"));
    EXPECT_TRUE(ReadsAs("g", "#tag 3\n1 2\n", {{"1", "2", 1}}));
    EXPECT_TRUE(ReadsAs("g", "%C3%89 a#b\na#b c\n", {{"%C3%89", "a#b", 1}, {"a#b", "c", 1}}));
}

TEST_F(Formats, FirstRowsThatMislead) {
    EXPECT_TRUE(ReadsAs("g", "My links, 2024\npayer,payee,amount\na,b,1\n", {{"a", "b", 1}}));
    EXPECT_TRUE(ReadsAs("g", ",0,1\n0,5,6\n", {{"5", "6", 1}}));
    EXPECT_TRUE(ReadsAs("g", "http://a/x,y http://b\n", {{"http://a/x,y", "http://b", 1}}));
    EXPECT_TRUE(ReadsAs("g", "c d\np q\nd p\n", {{"c", "d", 1}, {"p", "q", 1}, {"d", "p", 1}}));
}

TEST_F(Formats, DecimalMarksAreSettledByTheColumn) {
    const std::string top = "source;target;weight\na;b;1,500\n";
    EXPECT_TRUE(ReadsAs("g", top + "b;a;0,25\na;a;2.000\n", {{"a", "b", 1.5}, {"b", "a", 0.25}, {"a", "a", 2000}}));
    EXPECT_TRUE(ReadsAs("g", top + "b;a;1,234.5\n", {{"a", "b", 1500}, {"b", "a", 1234.5}}));
    EXPECT_TRUE(IsRefused("g", top + "b;a;7\n", "g:2: a weight like 1,500"));
}

TEST_F(Formats, EveryRowIsAccountedFor) {
    const char *where[] = {"kind=link"};
    barge_read_options options{};
    options.where = where;
    options.where_count = 1;
    options.repeats = BARGE_KEEP_LARGEST;
    options.drop_loops = options.reverse = true;
    const std::string text =
        "kind,src,dst,weight\nlink,a,b,1\nlink,a,b,3\nkind,src,dst,weight\nimage,a,,x\nlink,c,c,1\nlink,a,b,2\n";
    EXPECT_TRUE(ReadsAs("g", text, {{"b", "a", 3}}, options));
    EXPECT_EQ(std::make_tuple(report.rows, report.filtered_rows, summary.dropped_loops, summary.collapsed_edges,
                              summary.edges, summary.vertices),
              std::make_tuple(5U, 1U, 1U, 2U, 1U, 3U));
    EXPECT_TRUE(ReadsAs("g", "Source,Target,Type\na,b,Directed\nb,c,Undirected\n",
                        {{"a", "b", 1}, {"b", "c", 1}, {"c", "b", 1}}));
}

TEST_F(Formats, WhatIsAmbiguousOrAbsurdIsRefused) {
    const std::string cases[][3] = {
        {"g", "payer,payee\na,b\nb,c\n", "g:1: the names in this row appear nowhere else"},
        {"g", "a,b\nfrom,to\nb,c\n", "g:2: this looks like a header"},
        {"g", "source,target\nDoe, J.,b\n", "g:2: found 3 columns"},
        {"g", "a b c\nb c\n", "--format adjacency"},
        {"g", "source,target\na,\n", "g:2: a vertex is empty"},
        {"g", "source,target\na," + std::string(2 << 20, 'x'), "longer than 1 MiB"},
        {"g", std::string(5000, ',') + "x", "more than 4096 columns"},
        {"g", "p sp 1000000000000000 1\na 1 2 3\n", "g:1: it declares 1000000000000000 vertices"},
        {"g", "p sp 2 1\na 1 3 3\n", "g:2: vertex 3 is outside"},
        {"g.graph", "3 1\n2\n3\n", "both its ends"},
        {"g.mtx", "3 3 2\n2 1\n3 1\n", "--undirected"},
        {"g.mtx", "3 4 1\n2 1\n", "not square"},
        {"g", "*Vertices 2\n1 a\n", "Pajek"},
        {"g.gml", "1 2\n", "GML"}};
    for (const auto &[name, text, reason] : cases) EXPECT_TRUE(IsRefused(name, text, reason));
}

} // namespace
