// What needs the simulator: GPUs and NCCL that fail or hang, and the mistakes that the simulator itself must catch.
// Faults that end the whole job are in apps/device_test.cpp.
#include "simulator/as_cuda.h"

#include "support/environment.h"
#include "support/world.h"

#include <barge/detail/kernel.h>
#include <barge/gpu_exchange.h>

#include <chrono>
#include <numeric>
#include <thread>

namespace {

constexpr double short_timeout = 1;

// A context with other options than the run's own.
class OwnContext {
  public:
    explicit OwnContext(barge_transport transport, double timeout = 0) {
        barge_context_options options = on_test_device;
        options.transport = transport;
        options.timeout = timeout;
        barge_context_create(world, &options, &context, &error);
    }
    ~OwnContext() { barge_context_destroy(context); }
    operator barge_context *() const { return context; }

    barge_error error{};

  private:
    barge_context *context = nullptr;
};

// Each rank sends its number to all, after `before`.
void expect_exchange_works(
    barge_context *context, const std::function<void()> &before = [] {}) {
    const auto ranks = static_cast<size_t>(barge_ranks(context));
    std::vector<uint64_t> starts(ranks + 1), numbers(ranks, static_cast<uint64_t>(barge_rank(context)));
    std::iota(starts.begin(), starts.end(), 0);
    void *send = barge_gpu_copy_of(context, numbers.data(), ranks, 8), *receive = barge_gpu_allocate(context, ranks, 8);
    barge_gpu_plan *plan = nullptr;
    ASSERT_OK(barge_gpu_plan_create(context, starts.data(), 8, &plan));
    before();
    barge_gpu_plan_begin(plan, send, receive, barge_gpu_stream(context));
    EXPECT_OK(barge_gpu_plan_end(plan, barge_gpu_stream(context)));
    barge_gpu_download(context, numbers.data(), receive, ranks * 8);
    EXPECT_OK(barge_agree(context, "a test"));
    starts.pop_back();
    EXPECT_EQ(numbers, starts);
    barge_gpu_plan_destroy(plan);
    barge_gpu_free(context, send);
    barge_gpu_free(context, receive);
}

class Nccl : public testing::Test {
    void SetUp() override {
        if (on_test_device.transport != BARGE_TRANSPORT_NCCL) GTEST_SKIP() << "once is enough";
    }
};

TEST_F(Nccl, AllRanksFallBackIfItFailsOrHangsOnOne) {
    const struct {
        Variables fault;
        double timeout;
    } cases[] = {{{{"SIMULATOR_BAD_MEETING", "1"}}, INFINITY},
                 {{{"SIMULATOR_BAD_GROUP", "1"}, {"SIMULATOR_BAD_RANK", "1"}}, INFINITY},
                 {{{"SIMULATOR_GARBLED_GROUP", "1"}, {"SIMULATOR_BAD_RANK", "2"}}, INFINITY},
                 {{{"SIMULATOR_HUNG_CONNECTING", "1"}, {"SIMULATOR_BAD_RANK", "2"}}, short_timeout},
                 {{{"SIMULATOR_HUNG_GROUP", "1"}, {"SIMULATOR_BAD_RANK", "1"}}, short_timeout}};
    for (const auto &[fault, timeout] : cases) {
        SCOPED_TRACE(testing::PrintToString(fault));
        const Environment faulty(fault);
        const OwnContext context(BARGE_TRANSPORT_AUTO, timeout);
        ASSERT_EQ(context.error.status, BARGE_OK) << context.error.message;
        EXPECT_EQ(barge_gpu_describe(context).transport, BARGE_TRANSPORT_MPI);
        expect_exchange_works(context);
    }
    const OwnContext context(BARGE_TRANSPORT_AUTO);
    EXPECT_EQ(barge_gpu_describe(context).transport, BARGE_TRANSPORT_NCCL);
    expect_exchange_works(context);
}

TEST_F(Nccl, IsNotReplacedIfItWasAskedFor) {
    const Environment faulty({{"SIMULATOR_BAD_GROUP", "1"}, {"SIMULATOR_BAD_RANK", "1"}});
    const OwnContext context(BARGE_TRANSPORT_NCCL);
    EXPECT_EQ(context.error.status, BARGE_ERROR_DEVICE);
    EXPECT_TRUE(Contains(context.error.message, "NCCL failed on rank 1"));
}

TEST_F(Nccl, ABusyRankIsNotTakenForAHang) {
    const OwnContext context(BARGE_TRANSPORT_NCCL, short_timeout);
    ASSERT_EQ(context.error.status, BARGE_OK) << context.error.message;
    expect_exchange_works(context, [&] {
        if (barge_rank(context) == 1) std::this_thread::sleep_for(std::chrono::duration<double>(1.3 * short_timeout));
    });
}

struct Move {
    const uint64_t *from, *unused;
    uint64_t *to;
};

BARGE_KERNEL(move_one, 1, Move) { *job->to = *job->from; }

void launch(barge_context *context, const Move &move) {
    const barge_launch with = {&move, nullptr, sizeof move};
    barge_gpu_launch(context, move_one, 1, &with);
}

class OneGpu : public testing::Test {
    void SetUp() override {
        if (world != MPI_COMM_NULL) GTEST_SKIP() << "one rank is enough";
        GTEST_FLAG_SET(death_test_style, "threadsafe");
    }
};

TEST_F(OneGpu, AKernelMayHoldAHostPointerButNotFollowIt) {
    const Context context;
    const uint64_t on_stack = 7;
    std::vector<uint64_t> on_heap(2, 5);
    auto *on_device = static_cast<uint64_t *>(barge_gpu_copy_of(context, on_heap.data(), 2, 8));
    const auto run = [&](const Move &move) {
        launch(context, move);
        return barge_gpu_wait(context);
    };
    EXPECT_TRUE(run({on_device, &on_stack, on_device + 1}));
    EXPECT_DEATH(run({&on_stack, nullptr, on_device}), "pointer to the host's memory");
    EXPECT_DEATH(run({on_heap.data(), nullptr, on_device}), "pointer to the host's memory");
    EXPECT_DEATH(run({on_device, nullptr, on_heap.data()}), "pointer to the host's memory");
    barge_gpu_free(context, on_device);
}

TEST_F(OneGpu, TheHostCannotTouchDeviceMemory) {
    const Context context;
    auto *device = static_cast<uint64_t *>(barge_gpu_allocate(context, 1, 8));
    barge_gpu_clear(context, device, 8);
    ASSERT_TRUE(barge_gpu_wait(context));
    EXPECT_DEATH(*static_cast<volatile uint64_t *>(device) = 1, "");
    barge_gpu_free(context, device);
}

TEST_F(OneGpu, ACopyMustNameItsDirection) {
    const Context context;
    uint64_t host[2] = {};
    void *device = barge_gpu_allocate(context, 1, 8);
    EXPECT_DEATH(barge_gpu_upload(context, host, device, 8), "wrong direction");
    EXPECT_DEATH(barge_gpu_download(context, device, host, 8), "wrong direction");
    EXPECT_DEATH(barge_gpu_upload(context, device, host, 16), "past the end");
    barge_gpu_free(context, device);
}

TEST_F(OneGpu, IsMadeCurrentAgain) {
    const Context context;
    barge_gpu_wait(context);
    int current = -1;
    cudaSetDevice(2);
    barge_gpu_stream(context);
    cudaGetDevice(&current);
    EXPECT_EQ(current, 0);
}

// A hung GPU never recovers, so each of these takes a process of its own.
[[noreturn]] void launch_many_and_report(const Variables &fault) {
    const Environment faulty(fault);
    {
        const OwnContext context(BARGE_TRANSPORT_AUTO, 0.2);
        auto *number = static_cast<uint64_t *>(barge_gpu_allocate(context, 1, 8));
        for (int i = 0; i < 2000; i++) launch(context, {number, nullptr, number});
        barge_gpu_free(context, number);
        if (barge_agree(context, "a test") == BARGE_ERROR_DEVICE) fputs(barge_context_message(context), stderr);
    }
    _exit(0);
}

TEST_F(OneGpu, AHangEndsAtTheTimeout) {
    EXPECT_EXIT(launch_many_and_report({{"SIMULATOR_HUNG_KERNEL", "3"}}), testing::ExitedWithCode(0),
                "while waiting for the GPU: it has not finished in 0.2 s");
    EXPECT_EXIT(launch_many_and_report({{"SIMULATOR_HUNG_START", "1"}}), testing::ExitedWithCode(0),
                "while starting: it has not finished in 0.2 s");
}

} // namespace
