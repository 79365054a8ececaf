// Runs the code in docs/recipes.md as it stands there, and compares the scores with those of the graph that was meant.
#include "support/command.h"

#include <map>
#include <sstream>

namespace {

using Scores = std::map<std::string, double>;

struct Meant {
    struct Edge {
        std::string source, target;
        double weight = 1;
    };
    std::vector<Edge> edges;
    std::vector<std::string> isolated;
    std::string seed; // none if empty
    double damping = 0.85;

    Meant undirected() const {
        Meant both = *this;
        for (const Edge &edge : edges)
            if (edge.source != edge.target) both.edges.push_back({edge.target, edge.source, edge.weight});
        return both;
    }

    // By power iteration from equal scores.
    Scores pagerank(int steps = 200) const {
        Scores outgoing, scores;
        for (const std::string &vertex : isolated) outgoing[vertex] = 0;
        for (const Edge &edge : edges) outgoing[edge.source] += edge.weight, outgoing[edge.target] += 0;
        const double even = 1 / static_cast<double>(outgoing.size());
        for (const auto &[vertex, weight] : outgoing) scores[vertex] = even;
        for (int step = 0; step < steps; step++) {
            double teleported = 1 - damping;
            for (const auto &[vertex, weight] : outgoing) teleported += weight == 0 ? damping * scores[vertex] : 0;
            Scores next;
            for (const auto &[vertex, weight] : outgoing)
                next[vertex] = teleported * (seed.empty() ? even : vertex == seed);
            for (const Edge &edge : edges)
                next[edge.target] += damping * scores[edge.source] * edge.weight / outgoing[edge.source];
            scores = next;
        }
        return scores;
    }
};

class Recipe : public CommandTest {
  protected:
    const std::string page = read_file(SOURCE "/docs/recipes.md");

    // The `index`-th block of code under the heading that this test is named after.
    std::string block(int index = 0) const {
        const std::string test = testing::UnitTest::GetInstance()->current_test_info()->name();
        std::istringstream lines(page);
        std::string code;
        bool is_ours = false;
        int fences = 0;
        for (std::string line; std::getline(lines, line);) {
            if (line.rfind("## ", 0) == 0) is_ours = letters(line) == letters(test);
            if (is_ours && line.rfind("```", 0) == 0)
                fences++;
            else if (is_ours && fences == 2 * index + 1)
                code += line + "\n";
        }
        EXPECT_NE(code, "") << "no block " << index << " for " << test;
        return code;
    }

    static std::string letters(const std::string &text) {
        std::string kept;
        for (const char letter : text)
            if (isalpha(letter)) kept += static_cast<char>(tolower(letter));
        return kept;
    }

    // Runs the commands on this test's ranks, and then `after`.
    std::string follow(const std::string &setup, const std::string &commands, const std::string &after = "") const {
        const Result result =
            run("set -e\n" + setup +
                "\n"
                "pagerank() { $RUN " BIN "/pagerank \"$@\"; }; barge() { $RUN " BIN "/barge \"$@\"; }\n"
                "mpirun() { shift 2; \"$@\"; }\n" +
                commands + after);
        EXPECT_EQ(result.code, 0) << commands << result.err;
        return result.out;
    }

    static void expect_scores(const std::string &table, const Scores &expected) {
        Scores found;
        std::istringstream lines(table);
        for (std::string line; std::getline(lines, line);) {
            const size_t last = line.find_last_of("\t, ");
            if (line.substr(last + 1) != "pagerank") found[line.substr(0, last)] = std::stod(line.substr(last + 1));
        }
        EXPECT_EQ(found.size(), expected.size()) << table;
        for (const auto &[vertex, score] : expected) EXPECT_NEAR(found[vertex], score, 1e-8) << vertex << "\n" << table;
    }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Recipe, testing::Values(1, 3));

TEST_P(Recipe, EachHasATest) {
    std::set<std::string> tests;
    const testing::TestSuite *suite = testing::UnitTest::GetInstance()->current_test_suite();
    for (int i = 0; i < suite->total_test_count(); i++) tests.insert(letters(suite->GetTestInfo(i)->name()));
    std::istringstream lines(page);
    size_t recipes = 0;
    for (std::string line; std::getline(lines, line);) {
        if (line.rfind("## ", 0) != 0) continue;
        recipes++;
        EXPECT_EQ(tests.count(letters(line)), 1U) << line;
    }
    EXPECT_EQ(recipes, tests.size() - 1);
}

// Compares a table with `rows`, in which each # stands for the next of `numbers`.
void expect_table(const std::string &table, const std::string &rows, const std::vector<double> &numbers,
                  double within = 1e-8) {
    const char *found = table.c_str();
    size_t next = 0;
    for (const char expected : rows) {
        if (expected != '#') {
            ASSERT_EQ(*found++, expected) << table;
            continue;
        }
        char *end = nullptr;
        EXPECT_NEAR(strtod(found, &end), numbers.at(next++), within) << table;
        found = end;
    }
    EXPECT_STREQ(found, "");
}

TEST_P(Recipe, RecommendItems) {
    const std::string setup = R"(printf 'customer_id,product_id\n7,7\n1,7\n1,4\n2,7\n2,4\n2,1\n' > purchases.csv
        printf 'product_id,name\n1,Kettle\n4,Tea\n7,Mug\n' > products.csv; printf '1\n7\n9\n' > in-stock.txt)";
    Meant meant =
        Meant{{{"c7", "7"}, {"c1", "7"}, {"c1", "4"}, {"c2", "7"}, {"c2", "4"}, {"c2", "1"}}, {}, "c7"}.undirected();
    const Scores of_7 = meant.pagerank();
    meant.seed = "c1";
    expect_table(follow(setup, block(0)), "vertex\tpagerank\tname\n4\t#\tTea\n1\t#\tKettle\n",
                 {of_7.at("4"), of_7.at("1")});
    expect_table(follow(setup, block(1), "cat offers.csv"), "query,vertex,pagerank,position\n1,1,#,1\n7,1,#,1\n",
                 {meant.pagerank().at("1"), of_7.at("1")});
    expect_table(follow(setup, block(2)), "from\tshare\n1\t#\n2\t#\n",
                 {0.85 * of_7.at("c1") / 2, 0.85 * of_7.at("c2") / 3});
}

TEST_P(Recipe, RetrievePassages) {
    const std::string setup = R"(printf 'source,target,weight\nOslo,p1,3\nOslo,Norway,2\nNorway,p2,1\n' > index.csv
        printf 'query,vertex,weight\nq,Oslo,1\nq,Atlantis,2\n' > questions.csv; printf 'p1\np2\n' > passages.txt)";
    const Scores scores =
        Meant{{{"Oslo", "p1", 3}, {"Oslo", "Norway", 2}, {"Norway", "p2", 1}}, {}, "Oslo", 0.5}.undirected().pagerank();
    expect_table(
        follow(setup, block(), "cat hits.jsonl"),
        "{\"query\":\"q\",\"vertex\":\"p1\",\"pagerank\":#}\n{\"query\":\"q\",\"vertex\":\"p2\",\"pagerank\":#}\n",
        {scores.at("p1"), scores.at("p2")}, scores.at("p1") - scores.at("p2"));
}

TEST_P(Recipe, TraceFraud) {
    const std::string setup = R"(echo 'Timestamp,From Bank,Account,To Bank,Account,Amount Paid' > payments.csv
        printf '%s\n' 2024/01/02,1,8000ECA90,1,k,3000 2024/01/03,1,b,2,k,1500.5 2024/02/01,2,8000ECA90,2,b,9000 \
            2023/12/31,1,old,1,k,5000 2024/03/01,1,small,1,k,999 >> payments.csv; echo k > known.txt)";
    const Scores scores = Meant{{{"k", "a", 3000}, {"k", "b", 1500.5}, {"b", "a", 9000}}, {}, "k"}.pagerank();
    expect_table(follow(setup, block(0) + block(1)), "vertex\tpagerank\n8000ECA90\t#\nb\t#\nfrom\tshare\nk\t#\nb\t#\n",
                 {scores.at("a"), scores.at("b"), 0.85 * scores.at("k") * 3000 / 4500.5, 0.85 * scores.at("b")});
}

TEST_P(Recipe, AuditASite) {
    const std::string setup =
        R"(printf '"Type","Source","Destination","Anchor"\n"Hyperlink","/a","/b","two\nlines"\n' > all_inlinks.csv
        printf '"%s","%s","%s",""\n' Image /a /c Hyperlink /b /c Hyperlink /b /c Hyperlink /b /b Hyperlink /b /a \
            Hyperlink /a https://example.org/ Hyperlink /c /b >> all_inlinks.csv
        printf 'Address,Status Code\n/a,200\n/b,200\n/c,404\n/orphan,200\n' > pages.csv)";
    const Scores scores = Meant{{{"/a", "/b"}, {"/b", "/c"}, {"/b", "/a"}, {"/c", "/b"}}, {"/orphan"}}.pagerank();
    expect_table(follow(setup, block(), "cat audit.csv"),
                 "vertex,pagerank,in_degree,percentile,Status Code\n"
                 "/b,#,2,100,200\n/a,#,1,75,200\n/c,#,1,75,404\n/orphan,#,0,25,200\n",
                 {4 * scores.at("/b"), 4 * scores.at("/a"), 4 * scores.at("/c"), 4 * scores.at("/orphan")});
    EXPECT_TRUE(Contains(read_file(work + "/audit.html"), "<td>1<td>404\n"));
}

TEST_P(Recipe, AWebHostGraph) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    const std::string setup = R"(mkdir edges; printf '0\t1\n' | gzip > edges/a.gz; printf '1\t2\n' | gzip > edges/b.gz
        printf '0\torg.a\n1\torg.b\n2\torg.c\n3\torg.d\n' | gzip > vertices.txt.gz)";
    expect_scores(follow(setup, block()), Meant{{{"org.a", "org.b"}, {"org.b", "org.c"}}, {"org.d"}}.pagerank());
}

TEST_P(Recipe, HarmonicCentralityBesidePageRank) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    const std::string setup = R"(mkdir edges; printf '0\t1\n4\t0\n5\t0\n' | gzip > edges/a.gz
        printf '1\t2\n3\t0\n' | gzip > edges/b.gz
        for id in 0 1 2 3 4 5 6; do printf '%s\torg.h%s\n' $id $id; done | gzip > vertices.txt.gz)";
    // The text is gone before the rankings start.
    const std::string commands = block() + "rm -r edges vertices.txt.gz\n" + block(1);
    EXPECT_EQ(follow(setup, commands, "head -4 ranks.tsv | cut -f 1-3,5"),
              "host\tharmonic\tharmonic_position\tpagerank_position\n"
              "org.h0\t3\t1\t3\norg.h1\t2.5\t2\t2\norg.h2\t2.5\t3\t1\n");
    const Meant meant = {
        {{"org.h0", "org.h1"}, {"org.h1", "org.h2"}, {"org.h3", "org.h0"}, {"org.h4", "org.h0"}, {"org.h5", "org.h0"}},
        {"org.h6"}};
    expect_scores(run("cut -f 1,4 ranks.tsv").out, meant.pagerank());
}

TEST_P(Recipe, CitationsWrittenBySpark) {
    const std::string setup = R"(mkdir citations; cd citations; touch _SUCCESS; echo junk > .part-0.csv.crc
        printf 'paper,reference\n1,2\n' > part-0.csv; printf 'paper,reference\n2,3\n1,3\n' > part-1.csv; cd ..)";
    expect_scores(follow(setup, block(), "cat ranks/part-*"), Meant{{{"1", "2"}, {"2", "3"}, {"1", "3"}}}.pagerank());
}

TEST_P(Recipe, ResearchCollections) {
    const Meant plain = {{{"1", "2"}, {"2", "3"}, {"2", "4"}}},
                weighted = {{{"1", "2", 5}, {"2", "3", 1}, {"2", "4", 2}}};
    const std::tuple<std::string, std::string, Meant> files[] = {
        {"g.txt", "# Directed graph: g.txt\n# Nodes: 4 Edges: 3\n1\t2\n2\t3\n2\t4\n", plain},
        {"g.txt", "# Undirected graph: g.txt\n1\t2\n2\t3\n2\t4\n", plain.undirected()},
        {"out.g", "% sym posweighted\n% 3 4 4\n1 2 5\n2 3 1\n2 4 2\n", weighted.undirected()},
        {"g.mtx", "%%MatrixMarket matrix coordinate real general\n4 4 3\n1 2 5\n2 3 1\n2 4 2\n", weighted},
        {"g.graph", "4 3 1\n2 5\n1 5 3 1 4 2\n2 1\n2 2\n", weighted.undirected()},
        {"g.gr", "p sp 4 3\na 1 2 5\na 2 3 1\na 2 4 2\n", plain}};
    for (const auto &[name, content, meant] : files) {
        write_file(folder + "/" + name, content);
        expect_scores(follow("FILE=../" + name, block(0)), meant.pagerank());
    }
    expect_scores(follow("printf '1 2\\n2 3\\n2 4\\n' > friends.txt", block(1)), plain.undirected().pagerank());
}

TEST_P(Recipe, Graphalytics) {
    const std::string setup = "printf '1 2 0.5\\n1 3 4\\n3 2 0.25\\n' > example.e; seq 4 > example.v; ";
    const Meant meant = {{{"1", "2"}, {"1", "3"}, {"3", "2"}}, {"4"}};
    const std::string declare = setup + "echo graph.example.directed = ";
    expect_scores(follow(declare + "true > example.properties", block(), "cat example-PR"), meant.pagerank(10));
    EXPECT_EQ(read_file(work + "/example-SSSP"), "1 0\n2 0.5\n3 4\n4 infinity\n");
    expect_scores(follow(declare + "false > example.properties", block(), "cat example-PR"),
                  meant.undirected().pagerank(10));
    EXPECT_EQ(read_file(work + "/example-SSSP"), "1 0\n2 0.5\n3 0.75\n4 infinity\n");
}

TEST_P(Recipe, NetworkX) {
    const std::string python = "/usr/bin/python3";
    if (run(python + " -c 'import networkx'").code != 0) GTEST_SKIP() << "needs python3-networkx";
    const Meant meant = {{{"New York", "(0, 1)", 2.5},
                          {"(0, 1)", "#tag"},
                          {"#tag", "NA", 1e-3},
                          {"NA", "NA", 3},
                          {"NA", "3.0"},
                          {"3.0", "3"},
                          {"3", "say \"Zo\xc3\xab\"", 4},
                          {"3", "New York"}},
                         {"alone"}};
    const std::string edges =
        R"([("New York", (0, 1), {"weight": 2.5}), ((0, 1), "#tag", {}), ("#tag", "NA", {"weight": 1e-3}),
        ("NA", "NA", {"weight": 3}), ("NA", "3.0", {}), ("3.0", 3, {"colour": "red"}), (3, 'say "Zo\u00eb"', {"weight": 4}),
        (3, "New York", {})])";
    Meant repeated = meant;
    repeated.edges.insert(repeated.edges.end(), {{"3", "New York"}});
    const std::pair<std::string, Meant> graphs[] = {
        {"DiGraph", meant}, {"Graph", meant.undirected()}, {"MultiGraph", repeated.undirected()}};
    for (const auto &[kind, graph] : graphs) {
        std::ostringstream program;
        program << "import networkx\nG = networkx." << kind << "()\nG.add_edges_from(" << edges << ")\n"
                << "G.add_edge(3, 'New York')\nG.add_node('alone')\n"
                << block(0);
        write_file(folder + "/write.py", program.str());
        expect_scores(follow(python + " ../write.py", block(1)), graph.pagerank());
    }
}

TEST_P(Recipe, YesterdaysScoresAsTodaysStart) {
    const std::string setup = R"(printf 'from,to\na,b\nb,gone\n' | pagerank - -o yesterday.tsv
        printf 'from,to\na,b\nb,a\nb,new\n' > today.csv)";
    expect_scores(follow(setup, block(), "cat today.tsv"), Meant{{{"a", "b"}, {"b", "a"}, {"b", "new"}}}.pagerank());
}

} // namespace
