#include "support/world.h"

#include <barge/remote.h>

#include <numeric>

namespace {

barge_status total(const int64_t *numbers, size_t count, int64_t *sum, barge_request *request) {
    if (count > 0 && numbers[0] < 0)
        return barge_request_fail(request, "rank %d sent a negative", barge_request_caller(request));
    *sum = std::accumulate(numbers, numbers + count, *static_cast<int64_t *>(barge_request_user(request)));
    return BARGE_OK;
}
BARGE_PROCEDURE(total, int64_t, int64_t)

const barge_procedure twice = {"twice", nullptr, [](barge_request *request, const void *argument, size_t size) {
                                   barge_reply(request, argument, size);
                                   return barge_reply(request, argument, size);
                               }};

// Each rank adds a thousand times its own number, which shows who served a call.
class Served : public Context {
  public:
    explicit Served(size_t limit = 0) : Context(1, limit), offset(1000 * int64_t{rank}), next((rank + 1) % ranks) {
        const barge_procedure *procedures[] = {&total_procedure, &twice};
        EXPECT_EQ(barge_serve(*this, procedures, 2, &offset), BARGE_OK);
    }
    ~Served() { barge_agree(*this, "no more calls"); }

    int64_t offset;
    const int next;
};

TEST(Remote, AMillionMutualCallsTravelInBatches) {
    const Served context;
    const size_t calls = 1000000 / static_cast<size_t>(context.ranks);
    std::vector<int64_t> results(calls);
    std::vector<barge_future> futures(calls);
    const uint64_t before = barge_context_traffic(context).messages;
    for (size_t i = 0; i < calls; i++) {
        const int64_t numbers[] = {static_cast<int64_t>(i), 1};
        ASSERT_OK(total_call(context, static_cast<int>(i) % context.ranks, numbers, 2, &results[i], &futures[i]));
    }
    for (size_t i = calls; i-- > 0;) {
        ASSERT_OK(barge_await(context, futures[i], nullptr));
        ASSERT_EQ(results[i], static_cast<int64_t>(i + 1 + 1000 * (i % static_cast<size_t>(context.ranks))));
    }
    EXPECT_LT(barge_context_traffic(context).messages - before, calls / 100);
}

TEST(Remote, ArgumentsAndRepliesMayHaveAnySize) {
    for (const auto &[limit, largest] : {std::pair<size_t, size_t>{5, 301}, {0, 700001}}) {
        const Served context(limit);
        for (const size_t size : {size_t{0}, size_t{3}, largest}) {
            std::string argument(size, ' '), reply(2 * size + 9, '?');
            std::iota(argument.begin(), argument.end(), static_cast<char>(context.rank));
            barge_future future;
            size_t got = 1;
            ASSERT_OK(
                barge_call(context, context.next, &twice, argument.data(), size, reply.data(), reply.size(), &future));
            while (!barge_future_ready(context, future)) ASSERT_OK(barge_poll(context));
            ASSERT_OK(barge_await(context, future, &got));
            EXPECT_TRUE(reply.substr(0, got) == argument + argument);
        }
    }
}

TEST(Remote, ARankServesFromInsideACollective) {
    const Served context;
    int64_t result = 0;
    if (context.rank == 0) {
        barge_future future;
        ASSERT_OK(total_call(context, context.ranks - 1, nullptr, 0, &result, &future));
        ASSERT_OK(barge_await(context, future, nullptr));
    }
    ASSERT_OK(barge_reduce(context, &result, 1, BARGE_INT64, BARGE_SUM));
    EXPECT_EQ(result, 1000 * (context.ranks - 1));
}

TEST(Remote, FailuresGoToTheCallerAloneWithRankAndName) {
    const Served context;
    const auto expect_failure = [&](const barge_procedure &procedure, int64_t argument, const std::string &reason) {
        int64_t result = 7;
        barge_future future;
        ASSERT_OK(barge_call(context, context.next, &procedure, &argument, 8, &result, 8, &future));
        EXPECT_EQ(barge_await(context, future, nullptr), BARGE_ERROR_CALLBACK);
        EXPECT_EQ(context.message(), "the call of \"" + std::string(procedure.name) + "\" on rank " +
                                         std::to_string(context.next) + " failed: " + reason);
        EXPECT_EQ(result, 7);
    };
    expect_failure(total_procedure, -1, "rank " + std::to_string(context.rank) + " sent a negative");
    expect_failure({"nothing", nullptr, nullptr}, 1, "that rank serves no such procedure");
    expect_failure({"total", "double[] -> double", nullptr}, 1, "its types there are int64_t[] -> int64_t");
    expect_failure(twice, 1, "its reply is too long");
    EXPECT_OK(barge_agree(context, "still usable"));
}

TEST(Remote, MisuseReachesAllRanks) {
    const Served context;
    int64_t result = 0;
    barge_future future;
    ASSERT_OK(total_call(context, 0, nullptr, 0, &result, &future));
    ASSERT_OK(barge_await(context, future, nullptr));
    if (context.is_last()) {
        EXPECT_EQ(barge_await(context, future, nullptr), BARGE_ERROR_ARGUMENT);
    }
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_ARGUMENT);
    if (context.is_last()) {
        EXPECT_EQ(total_call(context, context.ranks, nullptr, 0, &result, &future), BARGE_ERROR_ARGUMENT);
    }
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_ARGUMENT);
    EXPECT_TRUE(Contains(context.message(), "cannot call \"total\""));

    static const barge_procedure waits = {
        "waits", nullptr, [](barge_request *request, const void *, size_t) {
            return barge_agree(static_cast<barge_context *>(barge_request_user(request)), "a collective");
        }};
    const barge_procedure *procedures[] = {&waits, &waits};
    EXPECT_EQ(barge_serve(context, procedures, 2, nullptr), BARGE_ERROR_ARGUMENT);
    ASSERT_OK(barge_serve(context, procedures, 1, static_cast<barge_context *>(context)));
    if (context.rank == 0) {
        ASSERT_OK(barge_call(context, 0, &waits, nullptr, 0, nullptr, 0, &future));
        EXPECT_EQ(barge_await(context, future, nullptr), BARGE_ERROR_CALLBACK);
    }
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(context.message(), "a remote procedure must not use a collective");
}

TEST(Remote, CallsThatAreNeverAwaitedDoNotHangTheShutdown) {
    const std::string argument(300000, 'x');
    std::string reply(600000, ' ');
    const Served context;
    barge_future future;
    for (int i = 0; i < 5; i++)
        EXPECT_OK(barge_call(context, context.next, &twice, argument.data(), argument.size(), reply.data(),
                             reply.size(), &future));
}

} // namespace
