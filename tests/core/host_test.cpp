// What Barge reads of its surroundings: containers' limits and load from mock /proc and /sys, and launchers' variables.
#include "runtime/host.h"
#include "runtime/runtime.h"
#include "startup/launcher.h"
#include "support/environment.h"
#include "support/world.h"

#include <filesystem>
#include <unistd.h>

namespace {

using Files = std::map<std::string, std::string>;

class MockRoot {
  public:
    explicit MockRoot(const Files &files) {
        for (const auto &[name, text] : files) {
            const std::filesystem::path file = path + "/" + name;
            std::filesystem::create_directories(file.parent_path());
            write_file(file, text + "\n");
        }
    }
    ~MockRoot() { remove_folder(path); }
    MockRoot(const MockRoot &) = delete;
    MockRoot &operator=(const MockRoot &) = delete;

    const std::string path = make_scratch_folder();
};

const std::string groups = "sys/fs/cgroup/";

TEST(Host, CountsOnlyTheMemoryAndSwapThatTheContainerAllows) {
    const std::string version_2 = "0::/jobs/7", version_1 = "5:cpu,cpuacct:/other\n4:memory:/jobs/7\n0::/";
    const std::string limit_1 = groups + "memory/jobs/7/memory.limit_in_bytes";
    const std::tuple<std::string, Files, uint64_t> cases[] = {
        {version_2, {}, 150 << 10},
        {version_2, {{groups + "jobs/7/memory.max", "max"}, {groups + "jobs/7/memory.swap.max", "max"}}, 150 << 10},
        {version_2, {{groups + "jobs/7/memory.max", "9000"}, {groups + "jobs/7/memory.swap.max", "0"}}, 9000},
        {version_2,
         {{groups + "jobs/memory.max", "9000"},
          {groups + "jobs/memory.stat", "anon 1000\nfile 7000\nshmem 500"},
          {groups + "jobs/memory.swap.max", "400"},
          {groups + "jobs/memory.swap.current", "100"}},
         7800},
        {version_1, {{limit_1, "9223372036854771712"}}, 150 << 10},
        {version_1, {{limit_1, "9000"}}, 9000 + (50 << 10)},
        {version_1,
         {{groups + "memory/memory.limit_in_bytes", "9000"},
          {groups + "memory/memory.memsw.limit_in_bytes", "9500"},
          {groups + "memory/memory.stat", "rss 1\ntotal_cache 7000\ntotal_rss 1000\ntotal_shmem 500\ntotal_swap 100"}},
         7900}};
    for (auto [membership, files, expected] : cases) {
        files["proc/self/cgroup"] = membership;
        files["proc/meminfo"] = "MemTotal:   900 kB\nMemAvailable:   100 kB\nSwapFree:    50 kB";
        EXPECT_EQ(barge_host_memory(MockRoot(files).path.c_str()), expected) << testing::PrintToString(files);
    }
}

TEST(Host, FindsTheTightestCoreQuotaOfEitherVersion) {
    const std::string version_1 = "6:cpuset:/other\n5:cpu,cpuacct:/jobs/7";
    const std::string quota = groups + "cpu/jobs/7/cpu.cfs_quota_us", period = groups + "cpu/jobs/7/cpu.cfs_period_us";
    const std::tuple<std::string, Files, uint64_t> cases[] = {
        {"0::/jobs/7", {{groups + "jobs/7/cpu.max", "max 100000"}}, UINT64_MAX},
        {"0::/jobs/7", {{groups + "jobs/7/cpu.max", "800000 100000"}, {groups + "jobs/cpu.max", "250000 100000"}}, 3},
        {version_1, {{quota, "-1"}, {period, "100000"}}, UINT64_MAX},
        {version_1, {{quota, "200000"}, {period, "50000"}}, 4},
        {version_1, {{groups + "cpu/cpu.cfs_quota_us", "50000"}, {groups + "cpu/cpu.cfs_period_us", "100000"}}, 1}};
    for (auto [membership, files, expected] : cases) {
        files["proc/self/cgroup"] = membership;
        EXPECT_EQ(barge_host_core_quota(MockRoot(files).path.c_str()), expected) << testing::PrintToString(files);
    }
}

TEST(Host, ReadsTheLoad) {
    const MockRoot busy({{"proc/loadavg", "0.10 0.20 0.30 9999/12000 5"},
                         {"proc/self/task/10/schedstat", "3000000000 500000000 7"},
                         {"proc/self/task/11/schedstat", "1000000000 250000000 9"}});
    EXPECT_EQ(barge_host_idle_cores(busy.path.c_str()), 0);
    const barge_thread_times times = barge_host_thread_times(busy.path.c_str());
    EXPECT_EQ(times.threads, 2);
    EXPECT_DOUBLE_EQ(times.running, 4);
    EXPECT_DOUBLE_EQ(times.queued, 0.75);

    const MockRoot idle(Files{{"proc/loadavg", "99.0 99.0 99.0 1/12000 5"}}), silent({});
    for (const MockRoot *root : {&idle, &silent})
        EXPECT_EQ(barge_host_idle_cores(root->path.c_str()), sysconf(_SC_NPROCESSORS_ONLN) - 1);
}

TEST(Launcher, IsToldFromItsVariables) {
    if (world != MPI_COMM_NULL) GTEST_SKIP() << "the real launcher's variables must stay";
    const std::string self = std::to_string(getpid());
    const std::tuple<Variables, bool, long> cases[] = {
        {{}, false, 0},
        {{{"OMPI_COMM_WORLD_SIZE", "1"}, {"SLURM_STEP_NUM_TASKS", "4"}, {"PMIX_RANK", "0"}}, false, 1},
        {{{"OMPI_COMM_WORLD_SIZE", "3"}, {"SLURM_PTY_PORT", "4000"}}, true, 3},
        {{{"PMIX_RANK", "0"}}, true, 0},
        {{{"PMI_SIZE", "3"}, {"MPI_LOCALNRANKS", "3"}, {"SLURM_PTY_PORT", "4000"}}, true, 3},
        {{{"PMI_PORT", "localhost:1"}, {"PMI_ID", "0"}}, true, 1},
        {{{"PMI_PORT", "localhost:1"}, {"PMI_ID", "4"}, {"MPI_LOCALNRANKS", "2"}}, true, 5},
        {{{"SLURM_STEP_NUM_TASKS", "1"}, {"PMIX_RANK", "0"}}, false, 1},
        {{{"SLURM_STEP_NUM_TASKS", "2"}}, true, 2},
        {{{"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_PTY_PORT", "4000"}, {"PMIX_RANK", "0"}}, false, 0},
        {{{"SLURM_STEP_NUM_TASKS", "2"}, {"SLURM_PTY_PORT", "4000"}, {"SLURM_TASK_PID", self}}, true, 2}};
    for (const auto &[variables, is_parallel, least_tasks] : cases) {
        const Environment environment(variables);
        const barge_launcher found = barge_launcher_find();
        EXPECT_EQ(found.is_parallel, is_parallel) << testing::PrintToString(variables);
        EXPECT_EQ(found.least_tasks, least_tasks) << testing::PrintToString(variables);
    }
}

TEST(Launcher, LeavesAChosenTransportAlone) {
    if (world != MPI_COMM_NULL) GTEST_SKIP() << "the real launcher's variables must stay";
    const auto skips_search = [](const std::string &settings, Variables variables = {}) {
        const MockRoot home(Files{{".openmpi/mca-params.conf", settings}});
        variables.insert({{"HOME", home.path}, {"OMPI_COMM_WORLD_SIZE", "2"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"}});
        const Environment environment(variables);
        return barge_launcher_needs_no_fabric();
    };
    if (!skips_search("")) GTEST_SKIP() << "this host has a fabric, or settings of its own";
    EXPECT_TRUE(skips_search("# pml = ucx\npml = ^ucx\npml_base_verbose = 1\nbtl = self,vader"));
    for (const char *settings : {"pml = ucx", " pml=cm # fast", "pml = ^ob1", "btl = self\nmtl = psm2"})
        EXPECT_FALSE(skips_search(settings)) << settings;
    EXPECT_FALSE(skips_search("", {{"OMPI_MCA_pml", "ucx"}}));
    EXPECT_FALSE(skips_search("", {{"OMPI_COMM_WORLD_LOCAL_SIZE", "1"}}));
}

} // namespace
