#include "support/command.h"

namespace {

class Example : public CommandTest {
  protected:
    std::string output_of(const std::string &example) const {
        const Result result = run("$RUN " BIN "/examples/" + example);
        EXPECT_EQ(result.code, 0) << result.err;
        return result.out;
    }

    const int ranks = GetParam();
};

INSTANTIATE_TEST_SUITE_P(Ranks, Example, testing::Values(1, 2, 3, 5));

TEST_P(Example, AddOutlinks) {
    EXPECT_EQ(output_of("add_outlinks"), "100000 vertices have 1099000 in-links\n");
    EXPECT_EQ(output_of("add_outlinks 2"), "2 vertices have 1010 in-links\n");
}

TEST_P(Example, GatherAsCompleted) {
    std::string expected;
    for (int rank = 0; rank < ranks; rank++)
        expected +=
            "the result of rank " + std::to_string(rank) + "; " + std::to_string(ranks - 1 - rank) + " pending\n";
    EXPECT_EQ(output_of("gather_as_completed"), expected);
}

TEST_P(Example, GatherLarge) {
    const auto expected = [&](long each) {
        return "gathered " + std::to_string(each * ranks) + " predictions, which sum to " +
               std::to_string(each * ranks * (ranks - 1) / 2) + "\n";
    };
    EXPECT_EQ(output_of("gather_large"), expected(440076));
    EXPECT_EQ(output_of("gather_large 0"), expected(0));
    if (ranks > 1)
        expect_failure("$RUN " BIN "/examples/gather_large 440076 --uneven", 1,
                       " in barge_gather to rank 0; rank " + std::to_string(ranks - 1) + " in the end of its job");
}

TEST_P(Example, Metrics) { EXPECT_EQ(output_of("metrics"), "sum 5050, min 1, max 100, mean 50.5\n"); }

TEST_P(Example, Opinions) {
    run("printf '0 1\\n1 0\\n1 2\\n3 2\\n' > g");
    EXPECT_EQ(output_of("opinions g | awk 'NR > 1 { printf \"%s %.6f\\n\", $1, $2 }'"),
              "0 0.333333\n2 -0.111111\n1 -0.333333\n3 -1.000000\n");
}

TEST_P(Example, RemoteSum) {
    std::string expected;
    for (int rank = 0; rank < ranks; rank++) expected += "10\n";
    EXPECT_EQ(output_of("remote_sum"), expected);
}

TEST_P(Example, Hops) {
    run("(seq 0 299 | awk '{print $1, $1 + 1}'; echo 10 110) > g");
    EXPECT_EQ(output_of("hops g 5 300"), "196\n");
    EXPECT_EQ(output_of("hops g 5 4"), "-1\n");
    expect_failure("$RUN " BIN "/examples/hops g 999 4", 1, "vertex 999 is not in the graph");
    EXPECT_LT(std::stoi(run("wc -l < " SOURCE "/apps/examples/hops.c").out), 50);
}

TEST_P(Example, Influence) {
    run("(seq 10 | sed 's/^/0 /'; printf '1 20\\n0 1\\n0 2\\n2 20\\n20 21\\n') > g");
    EXPECT_EQ(output_of("influence g | head -6"), "vertex\tstep\n0\t0\n1\t1\n2\t1\n20\t2\n3\t18446744073709551615\n");
}

TEST_P(Example, Hubs) {
    // The authorities 3 and 4 are in the golden ratio, as are the hubs 1 and 2.
    run("printf '1 3\\n1 4\\n2 3\\n' > g");
    EXPECT_EQ(output_of("hubs g - | awk 'NR > 1 { printf \"%s %.3f %.3f\\n\", $1, $2, $3 }'"),
              "3 1.000 0.000\n4 0.618 0.000\n1 0.000 1.000\n2 0.000 0.618\n");
}

TEST_P(Example, Widest) {
    run("printf 'source target weight\\n1 2 5\\n2 3 4\\n1 3 2\\n3 4 9\\n5 1 7\\n' > g");
    EXPECT_EQ(output_of("widest g 1"), "vertex\twidth\n1\tinfinity\n2\t5\n3\t4\n4\t4\n5\t0\n");
}

TEST_P(Example, HIndex) {
    run("printf '1 2\\n1 3\\n2 3\\n2 4\\n3 4\\n' > g");
    EXPECT_EQ(output_of("h_index g"), "vertex\th\n3\t2\n1\t1\n2\t1\n4\t1\n");
}

TEST(Docs, EachGuideHasAWholeProgram) {
    for (const std::string guide : {"tutorial", "library", "graphs", "vertex-programs"}) {
        const std::string code =
            shell("awk '/^```/ { inside = $0 == \"```c\"; next } inside' " SOURCE "/docs/" + guide + ".md");
        EXPECT_TRUE(Contains(code, "#include <barge/barge.h>")) << guide;
        EXPECT_TRUE(Contains(code, "int main(")) << guide;
    }
}

// Every block of C in the docs must be an excerpt of an example or an algorithm, so that it is known to compile and
// run.
TEST(Docs, ShowOnlyCodeThatIsTested) {
    const std::string sources = shell("cat " SOURCE "/apps/examples/*.c " SOURCE "/algorithms/paths/searches.c " SOURCE
                                      "/tests/package/consumer.c | tr -d ' '");
    const std::string docs = shell("cat " SOURCE "/README.md " SOURCE "/docs/*.md | tr -d ' '");
    size_t blocks = 0;
    for (size_t start = 0; (start = docs.find("```c\n", start)) != std::string::npos; blocks++) {
        start += 5;
        const std::string block = docs.substr(start, docs.find("```", start) - start);
        EXPECT_NE(sources.find(block), std::string::npos) << block;
    }
    EXPECT_GE(blocks, 6U);
}

} // namespace
