// Makes files in formats that Barge does not read, runs the commands that each refusal advises, and compares the scores
// with those of the graph that the file held.
#include "support/command.h"

namespace {

class Advice : public CommandTest {
  protected:
    // `make` writes the file `name`. `meant` are arcs with weights, and `isolated` is one more vertex.
    void follow(const std::string &make, const std::string &name, const std::string &cause, const std::string &meant,
                const std::string &isolated, const std::string &more_flags = "") const {
        // Debian's Python has the packages that scripts/test installs.
        const std::string python = "python3() { /usr/bin/python3 \"$@\"; }\n";
        const Result refused = run(python + make + "\npagerank " + name);
        ASSERT_EQ(refused.code, 3) << refused.err;
        ASSERT_TRUE(Contains(refused.err, cause));
        std::string commands = refused.err.substr(refused.err.find('\n'));
        commands.replace(commands.find("FILE"), 4, name);
        commands.pop_back();
        const std::string table = " --sort vertex --digits 7";
        const Result found = run(python + "PATH=.:$PATH; set -e" + commands + more_flags + table);
        ASSERT_EQ(found.code, 0) << commands << found.err;
        const Result expected = run("printf 'id\\n" + isolated + "\\n' >v.csv; printf 'source,target,weight\\n" +
                                    meant + "' | pagerank - --vertices v.csv" + table);
        ASSERT_EQ(expected.code, 0) << expected.err;
        EXPECT_EQ(found.out, expected.out) << name;
    }
};

TEST_P(Advice, ForFormatsThatNetworkXReads) {
    const std::string make =
        "python3 -c \"import networkx as nx\n"
        "for kind, g in ('directed', nx.DiGraph()), ('undirected', nx.Graph()):\n"
        "    g.add_weighted_edges_from([('Red Ash', 'box', 3.0), ('box', 'NA', 0.5), ('NA', 'Red Ash', 2.0)])\n"
        "    g.add_edge('box', 'yew'); g.add_node('elm')\n"
        "    for format in 'graphml', 'gexf', 'gml', 'pajek': getattr(nx, 'write_' + format)(g, kind + format)\"";
    const std::string arcs = "Red Ash,box,3\\nbox,NA,0.5\\nNA,Red Ash,2\\nbox,yew,1\\n";
    const std::string back = "box,Red Ash,3\\nNA,box,0.5\\nRed Ash,NA,2\\nyew,box,1\\n";
    ASSERT_EQ(run("/usr/bin/" + make).code, 0);
    const char *formats[][2] = {{"graphml", "GraphML"}, {"gexf", "GEXF"}, {"gml", "GML"}, {"pajek", "Pajek"}};
    for (const auto &[format, name] : formats) {
        follow("", std::string("directed") + format, name, arcs, "elm");
        follow("", std::string("undirected") + format, name, arcs + back, "elm");
    }
}

TEST_P(Advice, ForNumPyAndSciPy) {
    const auto save = [](const std::string &array) {
        return "python3 -c \"import numpy; numpy.save('g', numpy.array(" + array + "))\"";
    };
    follow(save("[[1, 2, 2, 2], [2, 1, 2**60 + 1, 3]]"), "g.npy", "NumPy",
           "1,2,1\\n2,1,1\\n2,1152921504606846977,1\\n2,3,1\\n", "1");
    follow(save("[[1, 2, 0.5], [2, 1, 1], [2, 7, 3]]"), "g.npy", "--weight 3", "1,2,0.5\\n2,1,1\\n2,7,3\\n", "1",
           " --weight 3");
    const std::string matrix = "[[0, 2, 1, 0], [0, 0, 3, 0], [1, 0, 0, 0], [0, 0, 0, 0]]";
    follow(save(matrix), "g.npy", "--format matrix", "0,1,2\\n0,2,1\\n1,2,3\\n2,0,1\\n", "3", " --format matrix");
    follow("python3 -c \"import scipy.sparse as s; s.save_npz('g', s.csr_matrix(" + matrix + "))\"; mv g.npz g", "g",
           "SciPy", "1,2,2\\n1,3,1\\n2,3,3\\n3,1,1\\n", "4");
}

// R is large, so this stands in for it with what its write.csv gives for a data frame.
TEST_P(Advice, ForR) {
    const std::string make =
        "printf 'X\\n\\0\\0\\0\\3' >g.rds\n"
        "printf '%s\\n' '#!/bin/sh' 'case $2 in \"write.csv(readRDS(\"*) cp frame edges.csv; esac' >Rscript\n"
        "printf '%s\\n' '\"\",\"from\",\"to\",\"weight\"' '\"1\",1e+05,2,3' '\"2\",2,1e+05,1' '\"3\",2,7,0.5' >frame\n"
        "chmod +x Rscript";
    follow(make, "g.rds", "R's own format", "100000,2,3\\n2,100000,1\\n2,7,0.5\\n", "2");
}

TEST_P(Advice, ForTntpAndDynamicKonect) {
    follow("printf '<NUMBER OF NODES> 3\\n<END OF "
           "METADATA>\\n\\n~\\ta\\tb\\t;\\n\\t1\\t2\\t9\\t;\\n\\t2\\t3\\t4\\t;\\n' >g",
           "g", "TNTP", "1,2,1\\n2,3,1\\n", "1");
    follow("printf '%% sym dynamic\\n1 2 +1\\n2 3 +1\\n1 3 +1\\n3 1 -1\\n' >g", "g", "removes",
           "1,2,1\\n2,1,1\\n2,3,1\\n3,2,1\\n", "1");
    follow("printf '%% asym dynamic\\n1 2 +1\\n2 1 +1\\n1 3 +1\\n1 2 -1\\n' >g", "g", "removes", "2,1,1\\n1,3,1\\n",
           "1");
}

// A pipe cannot be read again when a late row overturns a guess.
TEST_P(Advice, ForPipes) {
    const char *cases[][3] = {{"1.0 2.0", "1.0 2.1", "--ids text"}, {"BRCA1 BRCA2", "x BRCA2", "--no-header"}};
    for (const auto &[first, last, flags] : cases) {
        const std::string row = first[0] == '1' ? "& 7" : "g& hub";
        ASSERT_EQ(
            run(std::string("{ echo ") + first + "; seq 40000 | sed 's/.*/" + row + "/'; echo " + last + "; } >g").code,
            0);
        const Result refused = run("cat g | pagerank -");
        EXPECT_EQ(refused.code, 3);
        EXPECT_TRUE(Contains(refused.err, flags));
        const Result advised = run(std::string("cat g | pagerank - --top 3 ") + flags);
        EXPECT_TRUE(Contains(advised.err, "Read 40,002 directed edges"));
        EXPECT_EQ(advised.out, run("pagerank g --top 3").out);
    }
}

TEST_P(Advice, NamesWebGraph) {
    expect_failure("printf '\\x8c\\x02\\x00\\x91' >cnr.graph; pagerank cnr.graph", 3, "WebGraph");
}

INSTANTIATE_TEST_SUITE_P(Alone, Advice, testing::Values(1));

} // namespace
