// What the commands do with the names of their outputs, and with their temporary files.
#include "support/command.h"

#include <csignal>

namespace {

class Outputs : public CommandTest {
  protected:
    Outputs() { run("printf '1 2\\n2 3\\n' > g.txt"); }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Outputs, testing::Values(1));

// The input is missing, so these were refused before it was looked for.
TEST_P(Outputs, ANameThatPromisesAnotherFormatIsRefusedBeforeTheWork) {
    const char *cases[][2] = {{"pagerank none -o s.xlsx", ".tsv or .csv or .jsonl"},
                              {"pagerank none -o s.json", ".jsonl"},
                              {"barge wcc none -o s.TAR", "as a .tar file"},
                              {"pagerank none -o s.jsonl --output-format csv", "cannot hold the output format"},
                              {"pagerank none --report r.csv", ".json"},
                              {"barge convert none -o g.csv", ".barge"},
                              {"barge generate grid -o g.mtx", ".txt"}};
    for (const auto &[command, reason] : cases) expect_failure(command, 2, reason);
    EXPECT_EQ(list_folder(work), std::set<std::string>{"g.txt"});
    EXPECT_EQ(run("barge bfs g.txt --root 2 --top 1 --output-format jsonl").out, "{\"vertex\":2,\"depth\":0}\n");
}

TEST_P(Outputs, AwkwardNamesReadBackFromEveryDelimitedFormat) {
    run(R"(printf '%s\n' source,target '"A b",=a' "=a,'=a" "'=a,\"#c, d\"" '"#c, d","say ""x"" \t"' 'e|f,A b' > n.csv)");
    const std::string steps = "pagerank n.csv --quiet --digits 6 --damping 0 --sort vertex --personalize ";
    const std::string expected = run("pagerank n.csv --digits 6 --sort vertex").out;
    ASSERT_EQ(std::count(expected.begin(), expected.end(), '\n'), 7);
    for (const std::string format : {"tsv", "csv", "ldbc"}) {
        run("pagerank n.csv -o scores --output-format " + format);
        const Result result = run(steps + "scores");
        EXPECT_EQ(result.out, expected) << format << result.err;
    }
}

TEST_P(Outputs, AFileThatIsAMountPointIsRefusedBeforeTheWork) {
    if (run("echo old > real; touch out; unshare -m mount --bind real out").code != 0) GTEST_SKIP() << "cannot mount";
    expect_failure("unshare -m sh -c 'mount --bind real out; pagerank none -o out'", 1, "mount its folder");
    EXPECT_TRUE(
        Contains(run("unshare -m sh -c 'mount --bind real out; pagerank g.txt > out'; cat real").out, "vertex"));
}

// A full pipe holds the report back while the table is in its temporary file.
TEST_P(Outputs, NoSignalLeavesATemporaryFile) {
    run("mkfifo full");
    for (const int number : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM}) {
        const Result result = run("ulimit -c 0; exec 4<> full; head -c 65536 /dev/zero >&4\n"
                                  "env --default-signal pagerank g.txt -o out --report full &\n"
                                  "until [ -s .barge-*.tmp ]; do sleep 0.01; done; kill -" +
                                  std::to_string(number) + " $!; wait $!");
        EXPECT_EQ(result.code, 128 + number);
        EXPECT_EQ(list_folder(work), (std::set<std::string>{"full", "g.txt"})) << number;
    }
}

// These jobs do little but save, so the signal nearly always finds them at it.
TEST_P(Outputs, NoSignalLeavesHalfACheckpoint) {
    for (const int number : {SIGHUP, SIGUSR1, SIGXCPU, SIGALRM}) {
        const Result result = run("rm -f c; env --default-signal pagerank g.txt --iterations 100000000 --checkpoint c "
                                  "--checkpoint-every 1e-9 &\nuntil [ -e c ]; do sleep 0.01; done; kill -" +
                                  std::to_string(number) + " $!; wait $!");
        EXPECT_EQ(result.code, number == SIGALRM ? 128 + number : 1) << result.err;
        EXPECT_EQ(list_folder(work), (std::set<std::string>{"c", "g.txt"})) << number;
    }
}

} // namespace
