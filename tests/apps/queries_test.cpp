#include "support/command.h"

namespace {

// A cycle of three, with a tail that dangles. At a damping of 0.5, the scores as seen from "ash" are 8, 4, 1 and 1
// in 14.
const std::string graph = "printf 'ash,box\\nbox,New Elm\\nbox,fir\\nNew Elm,ash\\n' > g.csv\n";
const std::string rank = "$RUN pagerank g.csv --damping 0.5 --queries q ";

std::string rank_file(const std::string &file, const std::string &options) {
    return graph + "printf '" + file + "' > q\n" + rank + options;
}

using Queries = CommandTest;
using QueryFiles = CommandTest;

TEST_P(Queries, ComeInOrderOfFirstAppearanceWithTheirOwnRows) {
    const Result result = run(graph + "printf 'query,vertex,weight\\nz,ash,1\\n7,fir,2\\nz,ash,3\\nz,box,0\\n' > q\n" +
                              "printf 'box\\nfir\\n' > only\n" + rank + "--top 2 --digits 4\n" + rank +
                              "--top 1 --exclude neighbors --only only --until order --digits 2 --with position");
    EXPECT_EQ(result.out, "query\tvertex\tpagerank\nz\tash\t0.5714\nz\tbox\t0.2857\n7\tfir\t1\n7\tNew Elm\t0\n"
                          "query\tvertex\tpagerank\tposition\nz\tfir\t0.071\t1\n7\tbox\t0\t1\n")
        << result.err;
    EXPECT_TRUE(Contains(result.err, "Ranked 2 queries"));
}

TEST_P(Queries, AnUnknownSeedIsRefusedOrCounted) {
    const std::string file = graph + "printf 'a,ash\\nb,Boxx\\na,oak\\n' > q\n";
    expect_failure(file + rank + "--top 1 --quiet", 3,
                   "q:2: \"Boxx\" is not a vertex of the graph (did you mean \"box\"?)");
    const Result result = run(file + rank + "--top 1 --digits 4 --unknown-seeds skip");
    EXPECT_EQ(result.out, "query\tvertex\tpagerank\na\tash\t0.5714\n");
    EXPECT_TRUE(Contains(result.err, "2 unknown seeds"));
    EXPECT_TRUE(Contains(result.err, "Left out 1 query"));
}

TEST_P(QueryFiles, AreReadAsPeopleSaveThem) {
    const char *const files[] = {"page,ash,3\\npage,fir,1\\n",
                                 "page ash 3\\npage fir\\n",
                                 "\\xef\\xbb\\xbfQuery;Vertex;Weight\\r\\npage;ash;1,5\\r\\npage;fir;0,5\\r\\n",
                                 "weight,node,query\\n3,ash,page\\n1,fir,page\\n",
                                 ",query,vertex,weight\\n0,page,ash,3\\n1,page,fir,1\\n",
                                 "user_id\\titem_id\\npage\\tash\\npage\\tash\\npage\\tfir\\npage\\tash\\n",
                                 "# seed weight query\\nash 3 page\\nfir 1 page\\n",
                                 "who,what,times\\npage,ash,3\\npage,fir,1\\n"};
    for (const std::string file : files) {
        const Result result = run(rank_file(file, "--top 2 --digits 4"));
        EXPECT_EQ(result.out, "query\tvertex\tpagerank\npage\tash\t0.4848\npage\tbox\t0.2424\n") << file << result.err;
    }
    const Result parts = run(graph + "rm q; mkdir q; printf 'b,ash\\nb,ash\\nc,fir\\n' > q/1; echo a,box > q/2\n" +
                             rank + "--top 1 | cut -f1");
    EXPECT_EQ(parts.out, "query\nb\nc\na\n") << parts.err;
}

TEST_P(QueryFiles, AndOptionsThatMakeNoSenseAreRefused) {
    const std::pair<std::string, std::string> files[] = {{"ash\\nbox\\n", "a query's name and then one of its seeds"},
                                                         {"a,ash,1\\nb,box,0\\n", "q:2: no seed of query \"b\""},
                                                         {"a,ash,1\\nb,box,-1\\n", "q:2"},
                                                         {"a,ash\\n,box\\n", "q:2: the query's name is empty"},
                                                         {"query,vertex\\n", "no queries"}};
    for (const auto &[file, reason] : files) {
        const Result result = run(rank_file(file, "--top 1"));
        EXPECT_EQ(result.code, 3) << file;
        EXPECT_TRUE(Contains(result.err, reason));
    }
    expect_failure(rank, 2, "--queries needs --top");
    expect_failure(rank + "--top 1 --seed ash", 2, "does not go with --seed");
    expect_failure("pagerank g.csv --until order", 2, "--until order needs --top");
    expect_failure("echo a,ash > q; " + rank + "--top 1 --max-iterations 1 --quiet", 4, "not converged");
}

TEST_P(QueryFiles, AreNotNeededToStopAtTheOrder) {
    const Result result = run(graph + "pagerank g.csv --damping 0.5 --digits 4 --seed ash --top 2 --until order\n"
                                      "pagerank g.csv --damping 0.5 --seed ash --top 3 --until order >/dev/null");
    EXPECT_EQ(result.out, "vertex\tpagerank\nash\t0.5714\nbox\t0.2857\n");
    EXPECT_TRUE(Contains(result.err, "the order is proved"));
    EXPECT_TRUE(Contains(result.err, "a tie within --tol"));
}

INSTANTIATE_TEST_SUITE_P(Ranks, Queries, testing::Values(1, 3));
INSTANTIATE_TEST_SUITE_P(Ranks, QueryFiles, testing::Values(1));

} // namespace
