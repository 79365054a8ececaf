// How the commands choose, use and lose GPUs, on the simulator.
#include "support/command.h"

namespace {

class Device : public CommandTest {};
INSTANTIATE_TEST_SUITE_P(Ranks, Device, testing::Values(1, 3));

TEST_P(Device, WithoutAGpuOnlyAskingForOneFails) {
    const std::string start = "printf '1 2\\n' > g; export CUDA_VISIBLE_DEVICES=; $RUN ";
    expect_failure(start + "pagerank g --device gpu", 1, "run on the CPU");
    EXPECT_EQ(run(start + "pagerank g --device auto --top 1 --digits 3").out, "vertex\tpagerank\n2\t0.649\n");
    const Result searched = run(start + "barge wcc g --device gpu");
    EXPECT_EQ(searched.out, "vertex\tcomponent\n1\t1\n2\t1\n");
    EXPECT_TRUE(Contains(searched.err, "barge wcc runs on the CPU"));
}

class SimulatedDevice : public CommandTest {
  protected:
    void SetUp() override {
        if (!HAS_SIMULATOR) GTEST_SKIP() << "needs the headers of CUDA and NCCL";
        ASSERT_EQ(run("barge generate kron --scale 10 -o g").code, 0);
    }

    // The contexts that were made, as "RANK GPU", and then the transport. Each rank runs `prelude` first.
    std::string placement(const std::string &prelude, const std::string &options = "") const {
        const Result result =
            run("rm -f log; export SIMULATOR_LOG=log; $RUN bash -c '" + prelude + "; exec " + pagerank + options +
                " -o out --report r'; grep -v asks log | sort; grep -o 'transport\": \"[a-z]*' r | cut -d'\"' -f3");
        EXPECT_EQ(result.err, "");
        return result.out;
    }

    const std::string pagerank = BUILD "/tests/simulator/pagerank g --quiet --device gpu ";
};
INSTANTIATE_TEST_SUITE_P(Ranks, SimulatedDevice, testing::Values(3));

TEST_P(SimulatedDevice, EachRankMakesOneContextOnItsOwnGpu) {
    const std::string visible = "export CUDA_VISIBLE_DEVICES=";
    EXPECT_EQ(placement(visible + "0,1,2,3"), "0 0\n1 1\n2 2\nnccl\n");
    EXPECT_EQ(placement(visible + "6,4,5", "--transport mpi"), "0 6\n1 4\n2 5\nmpi\n");
    EXPECT_EQ(placement(visible + "$((7 - OMPI_COMM_WORLD_RANK))"), "0 7\n1 6\n2 5\nnccl\n");
    EXPECT_EQ(placement(visible + "0,1"), "0 0\n1 1\n2 0\nmpi\n");
    EXPECT_EQ(placement(visible + "3", "--transport nccl"), "0 3\n1 3\n2 3\nnccl\n");
    EXPECT_EQ(placement("export SIMULATOR_NCCL_VERSION=$((22600 + 100 * OMPI_COMM_WORLD_RANK))"),
              "0 0\n1 1\n2 2\nmpi\n");
}

TEST_P(SimulatedDevice, NoContextStraysWhenTheInputIsBadOrTheCpuIsUsed) {
    const std::string logged =
        "rm -f log; touch log; export SIMULATOR_LOG=log; $RUN " BUILD "/tests/simulator/pagerank ";
    EXPECT_EQ(run(logged + "missing --device gpu; grep -v asks log | sort").out, "0 0\n1 1\n2 2\n");
    EXPECT_EQ(run(logged + "g -o out && wc -l < log").out, "0\n");
}

TEST_P(SimulatedDevice, SearchesGiveTheCpusTables) {
    const Result result = run("set -e; awk '{print $1, $2, NR % 7 + 1}' g > w; root=$(head -1 g | cut -d' ' -f1)\n"
                              "for search in bfs 'sssp --weight 3'; do barge $search w --root $root --quiet > cpu\n"
                              "$RUN " BUILD "/tests/simulator/barge $search w --root $root --quiet --device gpu "
                              "--report r | cmp - cpu; grep -c 'device\": \"gpu' r; done");
    EXPECT_EQ(result.out, "1\n1\n") << result.err;
}

TEST_P(SimulatedDevice, RankingsGiveTheCpusTables) {
    const Result result = run("set -e; for ranking in hits katz eigenvector 'harmonic --registers 16'; do\n"
                              "job=\"$ranking g --quiet --top 20 --digits 6\"; barge $job > cpu\n"
                              "$RUN " BUILD "/tests/simulator/barge $job --device gpu --report r | cmp - cpu\n"
                              "grep -c 'peak_gpu_bytes\": [1-9]' r; done");
    EXPECT_EQ(result.out, "3\n3\n3\n3\n") << result.err;
}

TEST_P(SimulatedDevice, GivesTheCpusScoresAndTheSameBytesByEitherTransport) {
    const Result result =
        run("set -e; options='--digits 5 --sort vertex --tol 1e-13'; pagerank g $options > cpu\n" + pagerank +
            "$options | cmp - cpu\n"
            "$RUN " +
            pagerank +
            "$options -o out; cmp out cpu\n"
            "for by in nccl mpi; do $RUN " +
            pagerank +
            "--digits 17 --transport $by -o $by --report r; done\n"
            "cmp nccl mpi; grep -o '\"device\": \"[a-z]*\"' r");
    EXPECT_EQ(result.out, "\"device\": \"gpu\"\n") << result.err;
}

TEST_P(SimulatedDevice, FallsBackToMpiAndKeepsNcclsWordsOutOfTheScores) {
    const Result result = run("set -e; options='--digits 5 --sort vertex --tol 1e-13'; pagerank g $options > cpu\n"
                              "NCCL_DEBUG=VERSION SIMULATOR_BAD_RANK=2 SIMULATOR_BAD_GROUP=1 $RUN " BUILD
                              "/tests/simulator/pagerank g --device gpu $options --report r | cmp - cpu\n"
                              "grep -o '\"transport\": \"[a-z]*\"' r");
    EXPECT_EQ(result.out, "\"transport\": \"mpi\"\n") << result.err;
    EXPECT_TRUE(Contains(result.err, "through MPI, since NCCL failed on rank 2"));
    EXPECT_TRUE(Contains(result.err, "NCCL version"));
}

TEST_P(SimulatedDevice, FallsBackEvenIfNcclCannotBeAborted) {
    EXPECT_EQ(placement("export SIMULATOR_BAD_GROUP=1 SIMULATOR_HUNG_ABORT=1", "--timeout 2"), "0 0\n1 1\n2 2\nmpi\n");
}

TEST_P(SimulatedDevice, AFaultOnOneRankEndsAllWithOneMessageAndNoOutput) {
    const auto expect_fault = [&](const std::string &settings, const std::string &options, const std::string &reason) {
        expect_failure("export SIMULATOR_BAD_RANK=1 " + settings + "; $RUN " + pagerank + options +
                           " -o out; code=$?; ls | grep out; exit $code",
                       1, reason);
    };
    for (const std::string kernel : {"1", "9", "16", "19", "22", "60"}) {
        expect_fault("SIMULATOR_BAD_KERNEL=" + kernel, "--transport nccl", "CUDA failed on rank 1, GPU 1");
        expect_fault("SIMULATOR_BAD_KERNEL=" + kernel, "--transport mpi", "CUDA failed on rank 1, GPU 1");
    }
    expect_fault("SIMULATOR_BAD_GROUP=7", "", "NCCL failed on rank 1");
    expect_fault("SIMULATOR_BAD_GROUP=1", "--transport nccl", "while trying an exchange: a simulated fault");
    expect_fault("SIMULATOR_HUNG_GROUP=7", "--timeout 2", "NCCL or a kernel failed on rank 0");
    expect_fault("SIMULATOR_HUNG_KERNEL=30", "--timeout 1 --transport mpi", "it has not finished in 1 s");
    expect_fault("SIMULATOR_NCCL_VERSION=22606", "--transport nccl", "version 2.27 or later");
    expect_fault("SIMULATOR_BYTES=100000", "", "out of GPU memory on rank 0, which needs at least 1 MiB");
    expect_failure("$RUN bash -c 'exec " + pagerank +
                       "--transport $([ $OMPI_COMM_WORLD_RANK = 1 ] && echo mpi || echo nccl)'",
                   2, "different devices or transports");
}

} // namespace
