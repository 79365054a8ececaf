// Whole jobs with awkward names, parts and seeds, and the tools around the commands.
#include "support/command.h"

namespace {

class Job : public CommandTest {
  protected:
    std::string rank(const std::string &setup, const std::string &arguments) const {
        const Result result = run(setup + "\n$RUN pagerank --digits 6 " + arguments);
        EXPECT_EQ(result.code, 0) << result.err;
        summary = result.err;
        return result.out;
    }

    mutable std::string summary;
};

INSTANTIATE_TEST_SUITE_P(Ranks, Job, testing::Values(1, 3));

TEST_P(Job, ACrawlersExportToASpreadsheet) {
    rank(
        R"(printf '"Type","Source","Destination","Anchor"\n"Hyperlink","=a","b,""c""","two\nlines"\n"Image","=a","i",""\n' > links.csv
            printf 'Address,Status\n=a,200\norphan page,200\n' > pages.csv)",
        "links.csv --where Type=Hyperlink --vertices pages.csv -o out.csv");
    EXPECT_EQ(read_file(work + "/out.csv"),
              "vertex,pagerank\n\"b,\"\"c\"\"\",0.480519\n'=a,0.25974\norphan page,0.25974\n");
    EXPECT_TRUE(Contains(summary, "2 read, 1 filtered out"));
    EXPECT_TRUE(Contains(summary, "apostrophe before 1 name"));
    rank("", "links.csv --where Type=Hyperlink --vertices pages.csv --start out.csv");
    EXPECT_TRUE(Contains(summary, "earlier scores of 3 vertices"));
}

TEST_P(Job, AHostGraphWithLabels) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    const std::string setup =
        R"(mkdir -p e; printf '0\t1\n' | gzip > e/a.gz; printf '1\t2\n' | gzip > e/b.gz; printf '0\torg.a\n1\torg.b\n2\torg.c\n3\torg.d\n' > v)";
    EXPECT_EQ(rank(setup, "e --vertices v --label 2 --top 2"), "vertex\tpagerank\norg.c\t0.400545\norg.b\t0.28805\n");
    EXPECT_EQ(rank(setup, "e --vertices v --label 2 --seed org.c --top 1"), "vertex\tpagerank\norg.c\t1\n");
}

TEST_P(Job, SparkPartsInAndOut) {
    const std::string setup =
        R"(mkdir -p in out; printf 'paper,reference\n1,2\n' > in/part-0.csv; echo paper,reference > in/part-1.csv; : > in/part-2.csv
        printf 'paper,reference\n2,3\n' > in/part-3.csv; touch in/_SUCCESS out/part-00009-barge.tsv; echo junk > in/.part-0.csv.crc)";
    rank(setup, "in -o out/");
    EXPECT_EQ(list_folder(work + "/out").size(), static_cast<size_t>(GetParam()) + 1);
    EXPECT_EQ(run("cat out/_SUCCESS out/part-* | grep -v vertex").out, "3\t0.474412\n2\t0.341171\n1\t0.184417\n");
    rank("", "in --start out");
    EXPECT_TRUE(Contains(summary, "earlier scores of 3 vertices"));
    expect_failure("touch out/mine; $RUN pagerank in -o out/", 2, "\"mine\"");
    expect_failure("$RUN pagerank in -o in/part-0.csv", 2, "also an input");
    expect_failure("$RUN pagerank in -o new/ --max-iterations 1 --quiet; s=$?; test -e new || exit $s", 4,
                   "not converged");
}

TEST_P(Job, PaymentsFromKnownAccounts) {
    const std::string setup =
        R"(printf 'Bank,Account,Bank,Account,Paid\n1,a,1,k,3\n1,b,2,k,1\n2,k,2,z,9\n' > p.csv; printf 'account\nk\n' > known)";
    const std::string columns = "p.csv --source 2 --target 4 --weight Paid --reverse --personalize known";
    EXPECT_EQ(rank(setup, columns), "vertex\tpagerank\nk\t0.540541\na\t0.344595\nb\t0.114865\nz\t0\n");
    expect_failure("echo typo >> known; $RUN pagerank --quiet " + columns, 3, "known:3: \"typo\"");
    expect_failure("echo k 0 > known; $RUN pagerank --quiet " + columns, 3, "above zero");
    expect_failure("$RUN pagerank p.csv --source Account", 3, "2 \"Account\", 3 \"Bank\"");
}

TEST_P(Job, OutputFormatsKeepNamesAndOrder) {
    const std::string setup = R"(printf 'from,to\n"b\tx",a\\\na\\,c\n' > g)";
    EXPECT_EQ(rank(setup, "g --sort vertex --top 2 --scale n"), "vertex\tpagerank\na\\\\\t1.02351\nc\t1.42324\n");
    rank(setup, "g -o old");
    rank("", "g --start old --tol 1e-4");
    EXPECT_TRUE(Contains(summary, "earlier scores of 3 vertices.\nRanked in 1 iteration,"));
    EXPECT_EQ(rank("echo 10 9 > n", "n --output-format ldbc"), "9 0.649123\n10 0.350877\n");
}

TEST_P(Job, InfoCountsWhatIsThere) {
    const std::string info =
        run("printf '1 2\\n1 2\\n2 2\\n2 3\\n' > g; echo 9 > v; $RUN barge info g --vertices v").out;
    for (const char *line : {"edge list, split at blanks", "Vertices:    4\n", "Edges:       4, directed", "largest 3;",
                             "Dangling:    2\n", "Isolated:    1\n", "Self-loops:  1\n", "Repeats:     1\n", "MiB"})
        EXPECT_TRUE(Contains(info, line));
}

TEST_P(Job, ManualAndCompletionFollowTheOptions) {
    EXPECT_TRUE(Contains(run("$RUN barge --manual").out, "\\-\\-edge\\-factor"));
    EXPECT_EQ(run("source <(pagerank --completion; barge --completion)\n"
                  "COMP_WORDS=(pagerank); _pagerank pagerank --und x; echo ${COMPREPLY[*]}; _pagerank pagerank m "
                  "--format; echo ${COMPREPLY[*]}\n"
                  "COMP_WORDS=(barge g); _barge barge g barge; echo ${COMPREPLY[*]}; COMP_WORDS=(barge generate); "
                  "_barge barge --e x; echo ${COMPREPLY[*]}")
                  .out,
              "--undirected\nmtx metis matrix\ngenerate\n--edge-factor\n");
}

TEST_P(Job, DownloadGivesAWholeFileAndItsCredit) {
    if (run("command -v curl").code != 0) GTEST_SKIP() << "needs curl";
    const std::string download = "BARGE_DATASETS=list " SOURCE "/scripts/download ";
    const Result result =
        run("echo 1 2 | gzip > g.gz; head -c 15 g.gz > cut.gz\n"
            "for g in g cut gone; do printf \"$g\\tfile://$PWD/$g.gz\\ttest\\tthe makers\\n\"; done > list\n" +
            download + "g got");
    EXPECT_EQ(result.out, "got/g.gz\n");
    EXPECT_TRUE(Contains(result.err, "the makers"));
    for (const char *name : {"cut", "gone", "unknown"}) EXPECT_NE(run(download + name + " got").code, 0) << name;
    EXPECT_EQ(list_folder(work + "/got"), std::set<std::string>{"g.gz"});
}

} // namespace
