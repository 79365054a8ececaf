// The size of teams: on made-up loads, for small jobs, and after a fork.
#include "runtime/runtime.h"
#include "runtime/team_size.h"
#include "support/environment.h"
#include "support/world.h"

#include <barge/pagerank.h>

#include <random>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

// A machine whose scheduler shares its cores equally among a team and `others` busy threads.
struct Machine {
    int cores, others;
    bool hides_others = false; // as if they ran on cores beyond the job's
    double now = 0;

    // Runs a team for a second, and returns the share of that time in which it was too large.
    double run(barge_team_size &team) {
        const int looks = 200;
        int crowded = 0;
        for (int look = 0; look < looks; look++) {
            const int wanting = team.size + others;
            const double queued_share = wanting > cores ? 1 - static_cast<double>(cores) / wanting : 0;
            crowded += team.size > 1 && wanting > cores;
            now += 1.0 / looks;
            barge_team_size_adjust(&team,
                                   {now, hides_others ? cores : std::max(cores - wanting, 0), team.size, queued_share});
        }
        return static_cast<double>(crowded) / looks;
    }
};

TEST(TeamSize, SettlesOnTheFreeCoresAndComesBack) {
    for (const bool hides_others : {false, true}) {
        for (const auto &[cores, others] : {std::pair{2, 1}, {2, 3}, {16, 1}, {16, 8}, {64, 5}, {64, 200}}) {
            SCOPED_TRACE(std::to_string(others) + " busy threads on " + std::to_string(cores) + " cores");
            Machine machine{cores, 0, hides_others};
            barge_team_size team = barge_team_size_first(cores, {0, cores - 1});
            machine.run(team);
            EXPECT_EQ(team.size, cores);

            machine.others = others;
            machine.run(team);
            machine.run(team);
            EXPECT_LT(machine.run(team), 0.05);
            EXPECT_GE(team.size, cores - others);

            machine.others = 0;
            machine.run(team);
            machine.run(team);
            EXPECT_EQ(team.size, cores);
        }
    }
}

TEST(TeamSize, DoesNotStaySmallForLoadOnOtherCores) {
    barge_team_size team = barge_team_size_first(8, {0, 0});
    EXPECT_EQ(team.size, 1);
    barge_team_size_adjust(&team, {0.3, 0, 1, 0});
    barge_team_size_adjust(&team, {0.4, 0, team.size, 0});
    EXPECT_EQ(team.size, 8);
}

TEST(Team, SmallJobsStartNoThreadsUnlessTheyWereChosen) {
    const uint64_t small = 100000, large = uint64_t{1} << 40;
    for (const char *unusable : {"", "0", "many"}) {
        const Environment environment(Variables{{"OMP_NUM_THREADS", unusable}});
        const Context context(0);
        EXPECT_FALSE(barge_threads_were_chosen(context)) << unusable;
        EXPECT_EQ(barge_team(context, small), 1);
        EXPECT_EQ(barge_workers(context, small), barge_threads(context));
        EXPECT_EQ(barge_team(context, large), barge_threads(context));
        EXPECT_EQ(barge_team(context, small), 1) << "it changed without a collective";
    }
    const Context chosen(5);
    EXPECT_EQ(barge_team(chosen, small), 5);
    EXPECT_EQ(barge_team(chosen, 100), 1);
}

std::vector<double> scores_of(const Context &context, const std::string &path) {
    const Graph graph = read_graph(context, path);
    if (!graph) return {};
    std::vector<double> scores(barge_graph_slots(graph.get()));
    if (barge_pagerank(graph.get(), nullptr, scores.data(), nullptr) != BARGE_OK) return {};
    return scores;
}

// The child has one thread for the context's three workers, so this also shows that no result depends on the team.
TEST(Team, AForkedChildGetsTheSameBitsWithoutThreads) {
    if (world != MPI_COMM_NULL) GTEST_SKIP() << "MPI does not survive a fork";
    const Context context(3);
    const Folder folder(context);
    std::mt19937 random(1);
    std::string text = "source,target,weight\n";
    for (int edge = 0; edge < 200000; edge++)
        text += std::to_string(random() % 300) + "," + std::to_string(random() % 40000) + ",0." +
                std::to_string(1 + random() % 999) + "\n";
    const std::string path = folder.write("g.csv", text);
    const std::vector<double> expected = scores_of(context, path);
    ASSERT_FALSE(expected.empty()) << context.message();

    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        const Context own(3);
        if (barge_threads(own) != 1 || scores_of(own, path).size() != expected.size()) _exit(1);
        if (scores_of(context, path) != expected) _exit(2);
#ifndef BARGE_SANITIZE_THREADS // which allows no new threads here
        std::thread([&] {
            const Context fresh(3);
            if (barge_threads(fresh) != 3 || scores_of(fresh, path) != expected) _exit(3);
        }).join();
#endif
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

} // namespace
