// What the commands do for jobs of several ranks: partitions, stored graphs, parts, lost ranks and checkpoints.
#include "support/command.h"

#include <random>

namespace {

class Cluster : public CommandTest {
  protected:
    Cluster() { run("barge generate grid --scale 10 --quiet -o g.txt"); }

    std::string table(const std::string &command) const {
        const Result result = run("set -o pipefail; " + command + " --digits 5 --quiet");
        EXPECT_EQ(result.code, 0) << command << "\n" << result.err;
        EXPECT_GT(result.out.size(), 1000U) << command;
        return result.out;
    }

    // Starts `arguments` in the background as $JOB, with each rank's process id in a file.
    static std::string start(const std::string &arguments) {
        return "rm -f pid*; $RUN sh -c 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec pagerank " + arguments +
               "' & JOB=$!\n";
    }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Cluster, testing::Values(3));

TEST_P(Cluster, EveryPartitionGivesTheSameTable) {
    run("sed 's/^/a\\\\/; s/ / a\\\\/' g.txt > named.txt; seq 1024 | awk '{print $1 % 3}' > gpmetis; seq 0 1023 > all");
    const std::string expected = table("pagerank named.txt --no-header");
    const Result made = run("barge partition named.txt --no-header --parts 3 -o parts" +
                            std::string(HAS_METIS ? "" : " --partition range"));
    EXPECT_TRUE(Contains(made.err, "cut edges"));
    for (const std::string method : {"range", "hash", HAS_METIS ? "metis" : "auto", "parts"})
        EXPECT_TRUE(table("$RUN pagerank named.txt --no-header --partition " + method) == expected) << method;
    EXPECT_EQ(run("$RUN barge partition g.txt --vertices all --partition gpmetis | tail -n +2 | cut -f2 | cmp - "
                  "gpmetis && echo same")
                  .out,
              "same\n");
}

TEST_P(Cluster, APartitionMustFitTheGraphAndTheRanks) {
    run("printf '1 2\\n2 3\\n' > g.txt");
    expect_failure("$RUN pagerank g.txt --partition metsi", 2, "auto, range, hash, metis or a file");
    const char *cases[][2] = {{"0\\n1\\n", "2 rows, but the graph has 3"},
                              {"0\\n3\\n1\\n", "p:2: the part must be"},
                              {"1 0\\n2 1\\n4 0\\n", "p:3: \"4\" is not a vertex"},
                              {"1 0\\n2 1\\n2 0\\n", "one vertex twice"}};
    for (const auto &[rows, reason] : cases)
        expect_failure(std::string("printf '") + rows + "' > p; $RUN pagerank g.txt --partition p", 3, reason);
}

TEST_P(Cluster, AConvertedGraphRanksLikeItsText) {
    EXPECT_EQ(run("$RUN barge convert g.txt -o g.barge").code, 0);
    EXPECT_TRUE(table("pagerank g.barge") == table("pagerank g.txt"));
    expect_failure("pagerank g.barge g.txt", 3, "the only input");
    expect_failure("cat g.barge | pagerank -", 3, "as a plain file");
    expect_failure("barge convert g.txt", 2, "-o graph.barge");
}

TEST_P(Cluster, PartsAreSharedOutEvenIfOnlyOneHostSeesThem) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    run("barge generate uniform --scale 15 -o u.txt; mkdir parts elsewhere; split -n l/7 u.txt parts/; gzip -1 "
        "parts/*");
    const std::string expected = table("pagerank u.txt");
    EXPECT_TRUE(table("pagerank parts") == expected);
    EXPECT_TRUE(table("$RUN pagerank parts") == expected);
    EXPECT_TRUE(table(MPIRUN " 5 -x ASAN_OPTIONS=detect_leaks=0 pagerank parts/a[ab].gz") ==
                table("zcat parts/a[ab].gz | pagerank -"));
    const std::string apart = "$RUN sh -c '[ $OMPI_COMM_WORLD_RANK = 2 ] && cd elsewhere; exec \"$@\"' sh pagerank ";
    EXPECT_TRUE(table(apart + "parts") == expected);
    expect_failure(apart + "u.txt", 3, "rank 2 on ");
    expect_failure("tac u.txt > elsewhere/u.txt; " + apart + "u.txt", 3, "not the same file on rank 2");
    expect_failure("echo 5 | gzip >> parts/ae.gz; zcat parts/ae.gz | wc -l > n; $RUN pagerank parts", 3,
                   "parts/ae.gz:");
    EXPECT_EQ(run("$RUN pagerank parts 2>&1 | grep -c \"ae.gz:$(cat n):\"").out, "1\n");
}

TEST_P(Cluster, LauncherMistakesAreNamed) {
    expect_failure("$RUN sh -c 'exec pagerank g.txt --damping 0.$((OMPI_COMM_WORLD_RANK / 2 + 5))'", 2,
                   "ranks 0 and 2 differ in --damping");
    expect_failure("$RUN sh -c 'exec pagerank g$OMPI_COMM_WORLD_RANK.txt'", 2, "differ in their inputs");
    const std::string report =
        run("$RUN sh -c 'exec pagerank g.txt --threads $((OMPI_COMM_WORLD_RANK + 1)) -o out --report r'; cat r").out;
    EXPECT_TRUE(
        Contains(report, "{\"rank\": 2, \"host\": \"" + run("printf %s $(uname -n)").out + "\", \"threads\": 3,"));
    if (run("nproc").out == "1\n") return;
    const std::string alone = "env -u OMP_NUM_THREADS " MPIRUN " 1 -x ASAN_OPTIONS=detect_leaks=0 --bind-to ";
    EXPECT_TRUE(Contains(run(alone + "hwthread pagerank g.txt").err, "give mpirun --bind-to none"));
    const Result unbound = run(alone + "none pagerank g.txt");
    EXPECT_EQ(unbound.code, 0) << unbound.err;
    EXPECT_FALSE(Contains(unbound.err, "--bind-to"));
}

TEST_P(Cluster, ASlowRankIsNotTakenForDead) {
    EXPECT_TRUE(table("mkfifo slow; (sleep 3; cat g.txt) > slow & $RUN pagerank slow --timeout 1") ==
                table("pagerank g.txt"));
}

// Pipes hold the job in a phase until the fault has struck.
TEST_P(Cluster, AStoppedOrKilledRankEndsTheJobInEveryPhase) {
    const std::pair<std::string, std::string> phases[] = {
        {"in", "exec 3> in"},
        {"g.txt --partition in", "exec 3> in"},
        {"g.txt --seed 1 --personalize in", "exec 3> in"},
        {"g.txt --iterations 100000000 --checkpoint c --checkpoint-every 0.001", "until [ -e c ]; do sleep 0.01; done"},
        {"g.txt --report in", "until ls -A | grep -q tmp; do sleep 0.01; done; sleep 0.2"}};
    std::mt19937 random(1);
    for (const auto &[arguments, wait] : phases) {
        for (const std::string fault : {"STOP", "KILL"}) {
            const std::string victim = std::to_string(random() % 3),
                              fills = "exec 4<> in; head -c 65536 /dev/zero >&4\n";
            std::ostringstream script;
            script << "rm -f in c*; mkfifo in; echo old > out\n"
                   << (Contains(arguments, "--report") ? fills : "")
                   << start(arguments + " -o out --quiet --timeout 0.7") << wait << "; kill -" << fault << " $(cat pid"
                   << victim << "); wait $JOB; echo $? $(cat out); rm -f .barge-*";
            const Result result = run(script.str());
            EXPECT_EQ(result.out, fault == "STOP" ? "1 old\n" : "137 old\n") << arguments << result.err;
            if (fault == "KILL") continue;
            EXPECT_TRUE(Contains(result.err, "pagerank: rank " + victim + " ")) << arguments;
            EXPECT_EQ(result.err.find("silent"), result.err.rfind("silent")) << result.err;
        }
    }
}

TEST_P(Cluster, AJobResumesAfterAnySignalOnAnyRanks) {
    const std::string job = "g.txt --iterations 3000 --damping 0.9999 -o out --checkpoint c";
    const std::string often = job + " --checkpoint-every 0.000001 --quiet",
                      saved = "until [ -e c ]; do sleep 0.01; done; ";
    const Result stopped = run("pagerank " + often + " & " + saved + "kill $!; wait $!");
    EXPECT_EQ(stopped.code, 1);
    EXPECT_TRUE(Contains(stopped.err, "which is saved in c"));
    const std::string moved_on = "cp c before; while cmp -s c before; do sleep 0.01; done; ";
    EXPECT_TRUE(Contains(run(start(often) + moved_on + "kill $(cat pid1); wait $JOB").err, "which is saved in c"));
    EXPECT_EQ(run(start(often) + moved_on + "kill -KILL $(cat pid*); wait $JOB").code, 137);
    expect_failure("pagerank " + job + " --quiet --self-loops drop --dangling uniform", 3, "other options");
    EXPECT_TRUE(Contains(run("pagerank " + job + " --digits 5").err, "Resumed from c"));
    EXPECT_TRUE(run("cat out").out == table("pagerank g.txt --iterations 3000 --damping 0.9999"));
    EXPECT_EQ(run("ls -A | grep -c ^c").out, "0\n");
    expect_failure("pagerank g.txt --checkpoint g.txt", 2, "also an input");
}

} // namespace
