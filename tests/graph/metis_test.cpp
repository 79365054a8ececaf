// METIS prints, takes signals and reseeds rand(). None of that may reach the program that uses Barge.
#include "support/graphs.h"
#include "support/world.h"

#include "partition/partition.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>

namespace {

// If set, it runs in the place of METIS.
int (*stand_in)() = nullptr;

} // namespace

// Every argument of METIS's own function is a pointer.
using Pointer = void *;
extern "C" int METIS_PartGraphKway(Pointer a, Pointer b, Pointer c, Pointer d, Pointer e, Pointer f, Pointer g,
                                   Pointer h, Pointer i, Pointer j, Pointer k, Pointer l, Pointer m) {
    static const auto real = reinterpret_cast<decltype(&METIS_PartGraphKway)>(dlsym(RTLD_NEXT, __func__));
    return stand_in ? stand_in() : real(a, b, c, d, e, f, g, h, i, j, k, l, m);
}

namespace {

std::atomic<int> signals_handled{0};
void count_signal(int) { signals_handled++; }

class Metis : public testing::Test {
  protected:
    void SetUp() override {
        if (!HAS_METIS) GTEST_SKIP() << "built without METIS";
    }

    barge_status partition(const Graph &graph, uint32_t parts) {
        owners.assign(barge_graph_slots(graph.get()), parts);
        barge_assignment assignment = {parts, owners.data()};
        return barge_partition_metis(graph.get(), &assignment);
    }

    const Context context;
    std::vector<uint32_t> owners;
};

TEST_F(Metis, PrintsNothingWhenAHeavyVertexLeavesPartsEmpty) {
    Edges with_hub = power_law_edges(12, 20000, 1);
    for (const barge_edge &edge : star_edges(4000, false)) with_hub.push_back(edge);
    const std::pair<Edges, uint32_t> cases[] = {{star_edges(60, false), 7}, {with_hub, 256}};
    for (const auto &[edges, parts] : cases) {
        const Graph graph = make_graph(context, edges);
        testing::internal::CaptureStdout();
        fputs("still in the buffer", stdout);
        const barge_status status = partition(graph, parts);
        EXPECT_EQ(testing::internal::GetCapturedStdout(), "still in the buffer");
        EXPECT_OK(status);
        for (const uint32_t owner : owners) EXPECT_LT(owner, parts);
    }
}

TEST_F(Metis, LeavesOtherThreadsTheirOutputSignalsAndRandomNumbers) {
    const Graph graph = make_graph(context, shuffled_mesh_edges(100), true);
    ASSERT_OK(partition(graph, 8));
    const std::vector<uint32_t> undisturbed = owners;

    const auto old_handler = signal(SIGTERM, count_signal);
    signals_handled = 0;
    srand(5);
    testing::internal::CaptureStdout();
    std::atomic<bool> is_done{false};
    std::vector<int> drawn;
    std::thread host([&] {
        do {
            putchar('.');
            fflush(stdout);
            drawn.push_back(rand());
            raise(SIGTERM);
            usleep(100);
        } while (!is_done);
    });
    const barge_status status = partition(graph, 8);
    is_done = true;
    host.join();
    EXPECT_EQ(testing::internal::GetCapturedStdout(), std::string(drawn.size(), '.'));
    EXPECT_EQ(signal(SIGTERM, old_handler), count_signal);
    EXPECT_EQ(signals_handled, drawn.size());
    srand(5);
    EXPECT_TRUE(std::all_of(drawn.begin(), drawn.end(), [](int number) { return number == rand(); }));
    EXPECT_OK(status);
    EXPECT_EQ(owners, undisturbed);
}

TEST_F(Metis, WorksForAProgramThatIgnoresItsChildren) {
    const Graph graph = make_graph(context, shuffled_mesh_edges(20), true);
    const auto old_handler = signal(SIGCHLD, SIG_IGN);
    EXPECT_OK(partition(graph, 2));
    signal(SIGCHLD, old_handler);
    for (const uint32_t owner : owners) EXPECT_LT(owner, 2U);
}

TEST_F(Metis, FailsWithAnErrorOnAllRanksHoweverItEnds) {
    enum { METIS_ERROR_MEMORY = -3, METIS_ERROR = -4 };
    const struct {
        int (*ending)();
        barge_status status;
        const char *message;
    } cases[] = {{[]() -> int { return METIS_ERROR; }, BARGE_ERROR_LIMIT, "METIS failed with code -4"},
                 {[]() -> int { return METIS_ERROR_MEMORY; }, BARGE_ERROR_MEMORY, "out of memory on rank 0, in METIS"},
                 {[] { return raise(SIGTERM); }, BARGE_ERROR_LIMIT, "METIS was ended by signal 15"},
                 {[] { return raise(SIGKILL); }, BARGE_ERROR_MEMORY, "METIS was killed"},
                 {[]() -> int { exit(0); }, BARGE_ERROR_LIMIT, "METIS stopped without a result"}};
    const Graph graph = make_graph(context, shuffled_mesh_edges(20), true);
    const auto old_handler = signal(SIGTERM, count_signal);
    signals_handled = 0;
    for (const auto &[ending, status, message] : cases) {
        stand_in = ending;
        EXPECT_EQ(partition(graph, 2), status);
        EXPECT_TRUE(Contains(context.message(), message));
    }
    stand_in = nullptr;
    signal(SIGTERM, old_handler);
    EXPECT_EQ(signals_handled, 0);
    EXPECT_OK(partition(graph, 2));
}

} // namespace
