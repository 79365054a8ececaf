// The commands in the surroundings that launchers and containers give them.
#include "support/command.h"

namespace {

class Launch : public CommandTest {
  protected:
    Launch() { run("printf '1 2\\n2 3\\n' > g.txt"); }
};

INSTANTIATE_TEST_SUITE_P(Alone, Launch, testing::Values(1));

const std::string slurm_step = "SLURM_JOB_ID=1 SLURM_NODELIST=a SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 ";

TEST_P(Launch, TasksThatMpiCannotConnectAreRefusedInOneLine) {
    if (!run("ompi_info --parsable | grep -E '^mca:pmix:(s1|s2|cray):'").out.empty())
        GTEST_SKIP() << "this Open MPI can connect them";
    expect_failure(slurm_step + "pagerank g.txt", 1, "srun --mpi=pmix");
    expect_failure("PMI_SIZE=2 PMI_RANK=0 MPI_LOCALNRANKS=2 pagerank g.txt", 1, "the MPI that Barge was built with");
    expect_failure("PMI_PORT=none PMI_ID=0 pagerank g.txt", 1, "the MPI that Barge was built with");
}

TEST_P(Launch, ACommandTypedInASlurmShellRunsAlone) {
    const Result result = run(slurm_step + "SLURM_PTY_PORT=1 pagerank g.txt --top 1 | cut -f1");
    EXPECT_EQ(result.out, "vertex\n3\n") << result.err;
}

// A grid is ranked by Gauss-Seidel, which needs the most scratch space, and its ties make the sort go deep.
TEST_P(Launch, SmallThreadStacksAreEnough) {
    run("barge generate grid --scale 18 -o grid");
    const Result result =
        run("OMP_STACKSIZE=128K pagerank grid --threads 2 -o a && pagerank grid --threads 2 | cmp - a");
    EXPECT_EQ(result.code, 0) << result.err;
}

// mpirun passes SIGUSR1 on and waits, while SIGTERM is soon followed by SIGKILL.
TEST_P(Launch, MpirunWaitsForTheSaveAfterSigusr1) {
    const Result result = run(MPIRUN " 2 -x ASAN_OPTIONS=detect_leaks=0 pagerank g.txt --iterations 1000000000 "
                                     "--checkpoint c --checkpoint-every 0.001 & "
                                     "until [ -e c ]; do sleep 0.01; done; kill -USR1 $!; wait $!");
    EXPECT_EQ(result.code, 1);
    EXPECT_TRUE(Contains(result.err, "which is saved in c"));
}

} // namespace
