#include "support/command.h"

namespace {

class Command : public CommandTest {
  protected:
    Command() { run("printf '1 2\\n2 3\\n' > g.txt; barge generate kron --scale 13 --quiet -o big.txt"); }
    const std::set<std::string> inputs = {"big.txt", "g.txt"};
    const std::string ranked = "vertex\tpagerank\n3\t0.474412\n2\t0.341171\n1\t0.184417\n";
};

INSTANTIATE_TEST_SUITE_P(Ranks, Command, testing::Values(1, 3));

TEST_P(Command, RanksAFileAndSummarises) {
    const Result result = run("$RUN pagerank g.txt --digits 6");
    EXPECT_EQ(result.code, 0);
    EXPECT_EQ(result.out, ranked);
    EXPECT_TRUE(Contains(result.err, "Read 2 directed edges among 3 vertices (edge list"));
    EXPECT_TRUE(Contains(result.err, GetParam() == 1 ? "in 1 process with" : "in 3 processes, each with"));
    EXPECT_EQ(run("$RUN pagerank --quiet --damping=0 --top 1 --digits 2 -- g.txt 2>&1").out,
              "vertex\tpagerank\n1\t0.33\n");
    EXPECT_EQ(run("$RUN pagerank " SOURCE "/datasets/sample.txt --top 3 | wc -l").out, "4\n");
}

TEST_P(Command, EveryWayInAndOutGivesTheSameTable) {
    const std::string expected =
        run("barge generate uniform --scale 18 --edge-factor 2 -o u.txt; pagerank u.txt --digits 5").out;
    EXPECT_GT(expected.size(), 1000000U);
    for (const char *script : {"$RUN pagerank u.txt --digits 5 --threads 2", "cat u.txt | $RUN pagerank - --digits 5",
                               "BARGE_SIMD=plain $RUN pagerank u.txt --digits 5 -o out; cat out",
                               "mkfifo pipe; cat u.txt > pipe & $RUN pagerank pipe --digits 5"})
        EXPECT_TRUE(run(script).out == expected) << script;
    const Result first = run("$RUN pagerank big.txt --digits 17 --threads 2");
    EXPECT_EQ(first.code, 0) << first.err;
    EXPECT_GT(first.out.size(), 100000U);
    EXPECT_TRUE(run("$RUN pagerank big.txt --digits 17 --threads 2").out == first.out);
}

TEST_P(Command, LoadsNoLibraryFromTheCurrentFolder) {
    const Result result = run("echo damaged | tee libm.so.6 > libmpi.so.40; pagerank g.txt --digits 6");
    EXPECT_EQ(result.out, ranked) << result.err;
}

TEST_P(Command, ALargeTableOfVerticesKeepsItsOrderAndLines) {
    run("(echo id,name; seq 200000 | sed 's/.*/&,first/'; echo 3,last) > v.csv; (seq 200000; echo 0) > seeds.txt");
    const std::string labelled = "$RUN pagerank g.txt --vertices v.csv --threads 3 ";
    expect_failure(labelled + "--personalize seeds.txt --quiet", 3, "seeds.txt:200001: \"0\" is not a vertex");
    if (GetParam() > 1) return; // ranks get the rows in no order
    EXPECT_EQ(run(labelled + "--label name --top 1 | cut -f 1").out, "vertex\nlast\n");
}

TEST_P(Command, WritesAReport) {
    const std::string report =
        run("$RUN pagerank g.txt -o out --report r.json --iterations 4 --threads 2; cat r.json").out;
    for (const std::string &part :
         {std::string("{\"vertices\": 3, \"edges\": 2,"),
          "\"ranks\": " + std::to_string(GetParam()) + ", \"threads\": 2,", std::string("\"iterations\": 4,"),
          std::string(GetParam() > 1 ? "\"mpi\"" : "\"self\"")})
        EXPECT_TRUE(Contains(report, part));
}

TEST_P(Command, RunsTheOtherAlgorithmsOnNames) {
    run("printf 'from,to,weight\\nb,c,5\\nb,=a,1\\n=a,c,0.5\\nb,=a,3\\nz,y,2\\n' > n.csv");
    const char *cases[][2] = {
        {"bfs --root b --top 4", "depth\nb\t0\n=a\t1\nc\t1\ny\t9223372036854775807\n"},
        {"sssp --root b --duplicates collapse", "distance\nb\t0\n=a\t1\nc\t1.5\ny\tinfinity\nz\tinfinity\n"},
        {"sssp --root z --unweighted --top 2", "distance\nz\t0\ny\t1\n"},
        {"wcc --output-format csv", "component\n'=a,'=a\nb,'=a\nc,'=a\ny,y\nz,y\n"},
        {"cdlp --iterations 1 --sort vertex", "community\n=a\tb\nb\t=a\nc\t=a\ny\tz\nz\ty\n"},
        {"lcc", "clustering\n=a\t0.5\nb\t0.5\nc\t0.5\ny\t0\nz\t0\n"}};
    for (const auto &[arguments, table] : cases)
        EXPECT_EQ(run(std::string("$RUN barge ") + arguments + " n.csv | tail -c +8").out, table) << arguments;
    EXPECT_EQ(
        run("printf 'p sp 2 1\\na 1 2 7\\n' > r.gr; barge convert r.gr -o r; $RUN barge sssp r --root 1 | tail -1").out,
        "2\t7\n");
    expect_failure("$RUN barge bfs n.csv", 2, "give --root");
    expect_failure("$RUN barge bfs n.csv --root B --quiet", 3, "--root \"B\" is not a vertex");
    expect_failure("$RUN barge sssp g.txt --root 1 --quiet", 3, "no weights");
    expect_failure("echo c,b,-1 >> n.csv; barge wcc n.csv --quiet -o out && $RUN barge sssp n.csv --root b", 3,
                   "n.csv:7:");
}

TEST_P(Command, FindsStrongComponentsCoresAndHarmonicCentrality) {
    run("printf 'from,to\\nc,b\\nb,c\\nc,d\\nd,b\\nd,a\\nz,z\\n' > n.csv");
    const char *cases[][3] = {
        {"scc", "component\na\ta\nb\tb\nc\tb\nd\tb\nz\tz\n", "Found 3 components; the largest has 3 vertices."},
        {"wcc --top 1", "component\na\ta\n", "Found 2 components; the largest has 4 vertices."},
        {"cdlp --iterations 1 --top 1", "community\nd\ta\n", "Found 5 communities; the largest has 1 vertex."},
        {"kcore", "core\nb\t2\nc\t2\nd\t2\na\t1\nz\t0\n", "core"},
        {"harmonic --top 3", "harmonic\nb\t2\na\t1.83333333\nc\t1.5\n", "exact"},
        {"harmonic --registers 4096 --top 1 --digits 2", "harmonic\nb\t2\n", "standard error is 1.6%"}};
    for (const auto &[arguments, table, said] : cases) {
        const Result result = run(std::string("$RUN barge ") + arguments + " n.csv | tail -c +8");
        EXPECT_EQ(result.out, table) << arguments;
        EXPECT_TRUE(Contains(result.err, said));
    }
    expect_failure("barge harmonic n.csv --registers 100", 2, "power of two");
    expect_failure("barge harmonic n.csv --method exact --registers 64", 2, "--method estimate");
}

TEST_P(Command, HelpAndVersionAreSaidOnce) {
    EXPECT_EQ(run("$RUN pagerank --help | grep -c -e ^Usage -e --damping").out, "2\n");
    EXPECT_EQ(run("$RUN pagerank --version").out, "pagerank (Barge) " BARGE_VERSION "\n");
    EXPECT_TRUE(Contains(run("barge --help").out, "generate"));
}

TEST_P(Command, WrongUsageIsExitTwo) {
    const char *cases[][2] = {{"", "name a file"},
                              {"g.txt --tol inf", "--tol"},
                              {"g.txt --top -1", "--top"},
                              {"g.txt --digits 18", "from 1 to 17"},
                              {"g.txt --iterations 3 --tol 1e-3", "--iterations"},
                              {"g.txt -o ./g.txt", "also an input"},
                              {"g.txt -o out --report ./out", "same file"}};
    for (const auto &[arguments, reason] : cases) expect_failure(std::string("$RUN pagerank ") + arguments, 2, reason);
    expect_failure("$RUN barge generate tree", 2, "kron");
    expect_failure("barge rank", 2, "no command");
    EXPECT_EQ(list_folder(work), inputs);
}

TEST_P(Command, AFailedRunLeavesTheOldOutput) {
    run("echo old > out");
    expect_failure("echo 7 >> g.txt; $RUN pagerank big.txt g.txt -o out", 3, "g.txt:3: ");
    expect_failure("$RUN pagerank big.txt -o out --max-iterations 2 --quiet", 4, "--max-iterations");
    expect_failure("$RUN pagerank big.txt -o /dev/full --quiet", 1, "/dev/full: No space left");
    expect_failure("$RUN pagerank big.txt -o out --report /dev/full --quiet", 1, "No space left");
    EXPECT_EQ(run("cat out; rm out").out, "old\n");
    EXPECT_EQ(list_folder(work), inputs);
}

// The limit applies to the last rank alone, and is above what Open MPI's shared memory needs.
TEST_P(Command, ADiskThatFillsPartWayLeavesNothing) {
    const std::string last = std::to_string(GetParam() - 1);
    expect_failure("$RUN bash -c '[ ${OMPI_COMM_WORLD_RANK:-0} = " + last +
                       " ] && ulimit -f 6000; exec barge generate uniform --scale 16 -o out'",
                   1, "cannot write out");
    EXPECT_EQ(list_folder(work), inputs);
}

TEST_P(Command, EveryRankHasTheSameExitCode) {
    const Result result = run("echo x >> big.txt; $RUN bash -c 'pagerank big.txt; echo $?' | sort | uniq -c");
    EXPECT_TRUE(Contains(result.out, " " + std::to_string(GetParam()) + " 3\n"));
}

TEST_P(Command, ExhaustedMemoryOnOneRankEndsAll) {
    if (IS_SANITIZED) GTEST_SKIP() << "the sanitizer needs unlimited address space";
    expect_failure("barge generate uniform --scale 21 --edge-factor 12 --quiet -o u.txt\n"
                   "$RUN bash -c '[ ${OMPI_COMM_WORLD_RANK:-1} = 1 ] && ulimit -d 120000; exec pagerank u.txt "
                   "--threads 1 --quiet -o out'",
                   1, "out of memory on rank");
    EXPECT_EQ(list_folder(work).count("out"), 0U);
}

TEST_P(Command, AnInterruptedRunLeavesNothing) {
    const Result result =
        run("barge generate kron --scale 30 --threads 1 -o out &\n"
            "until ls -A | grep -q tmp && [ -s .barge-*.tmp ]; do :; done; kill $!; wait $!; echo $?");
    EXPECT_EQ(result.out, "143\n");
    EXPECT_EQ(list_folder(work), inputs);
}

TEST_P(Command, GeneratesTheSameGraphOnAnyRanksAndThreads) {
    for (const std::string model : {"kron", "uniform", "grid", "citation"}) {
        const std::string generate = "barge generate " + model + " --scale 14 ",
                          graph = run(generate + "--threads 1").out;
        EXPECT_GT(graph.size(), 100000U) << model;
        EXPECT_TRUE(run("$RUN " + generate + "--threads 2 -o out && cat out").out == graph) << model;
        const Result other = run(generate + "--seed 2");
        EXPECT_EQ(other.code, 0) << other.err;
        EXPECT_FALSE(other.out == graph) << model;
    }
}

TEST_P(Command, GeneratedGraphsHaveTheirShapes) {
    EXPECT_EQ(run("wc -l < big.txt").out, std::to_string(16 << 13) + "\n");
    EXPECT_EQ(run("barge generate citation --scale 9 | tsort | wc -l").out, "512\n") << "tsort fails on a cycle";
    EXPECT_EQ(run("barge generate grid --scale 9 > g && test -s g && diff <(sort g) <(awk '{print $2, $1}' g | sort) "
                  "&& echo symmetric")
                  .out,
              "symmetric\n");
    // The likeliest source has a chance of 0.76 in each of its 13 bits.
    EXPECT_NEAR(std::stod(run("cut -d' ' -f1 big.txt | sort | uniq -c | sort -rn | head -1").out), 3698, 300);
}

} // namespace
