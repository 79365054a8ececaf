// Order is forced with remote calls, never with sleeps.
#include "support/world.h"

#include <barge/collect.h>
#include <barge/remote.h>

namespace {

const barge_procedure release_procedure = {"release", nullptr, [](barge_request *request, const void *, size_t) {
                                               ++*static_cast<int *>(barge_request_user(request));
                                               return BARGE_OK;
                                           }};

class Gathering : public Context {
  public:
    explicit Gathering(size_t limit = 0) : Context(1, limit) {
        const barge_procedure *served = &release_procedure;
        EXPECT_EQ(barge_serve(*this, &served, 1, &releases), BARGE_OK);
    }
    ~Gathering() { barge_collector_destroy(collector); }

    barge_status give(const std::string &bytes, int root = 0) {
        barge_collector_destroy(collector);
        return barge_collect(*this, root, bytes.data(), bytes.size(), &collector);
    }

    std::pair<int, std::string> next(double seconds = BARGE_FOREVER) const {
        barge_result result;
        EXPECT_EQ(barge_collector_next(collector, seconds, &result), BARGE_OK) << message();
        const std::vector<char> bytes = take<char>(result.data, result.size);
        return {result.rank, {bytes.begin(), bytes.end()}};
    }

    std::vector<int> pending() const {
        std::vector<int> waiting(static_cast<size_t>(ranks));
        waiting.resize(static_cast<size_t>(barge_collector_pending(collector, waiting.data())));
        return waiting;
    }

    void release(int other) const {
        barge_future future;
        barge_call(*this, other, &release_procedure, nullptr, 0, nullptr, 0, &future);
        EXPECT_EQ(barge_await(*this, future, nullptr), BARGE_OK);
    }

    void wait_for_release() const {
        while (releases == 0) ASSERT_EQ(barge_poll(*this), BARGE_OK);
    }

    // Takes results until the gather fails; the other ranks fail in `call`.
    barge_status outcome_of(const char *call) const {
        barge_status status = collector ? BARGE_OK : barge_agree(*this, call);
        while (status == BARGE_OK && !pending().empty()) {
            barge_result result;
            status = barge_collector_next(collector, BARGE_FOREVER, &result);
            barge_free(result.data);
        }
        return status;
    }

    barge_collector *collector = nullptr;
    int releases = 0;
};

std::string result_of(int rank, size_t size) {
    return std::string(rank == 2 ? 0 : size, static_cast<char>('a' + rank));
}

TEST(Collect, YieldsResultsAsTheyArriveWhileOthersAreBusy) {
    for (const bool backwards : {false, true}) {
        Gathering context(backwards ? 7 : 0);
        const size_t size = backwards ? 100 : 900000;
        if (context.rank > 0) context.wait_for_release();
        ASSERT_OK(context.give(result_of(context.rank, size)));
        if (context.rank > 0) continue;
        EXPECT_TRUE(context.next(0) == std::make_pair(0, result_of(0, size)));
        for (int turn = 1; turn < context.ranks; turn++) {
            const std::vector<int> pending = context.pending();
            const int rank = backwards ? context.ranks - turn : turn;
            ASSERT_EQ(pending.size(), static_cast<size_t>(context.ranks - turn));
            EXPECT_EQ(backwards ? pending.back() : pending.front(), rank);
            EXPECT_EQ(context.next(0).first, -1);
            EXPECT_EQ(context.next(0.001).first, -1);
            context.release(rank);
            EXPECT_TRUE(context.next() == std::make_pair(rank, result_of(rank, size)));
        }
        EXPECT_EQ(context.next().first, -1) << "nobody is pending, so it must not wait";
    }
}

TEST(Collect, LateAndEarlyResultsStayWithTheirOwnGather) {
    Gathering context;
    if (context.is_last() && context.rank > 0) context.wait_for_release();
    ASSERT_OK(context.give(std::string(500000, '1')));
    for (const std::string round : {"second", "third"}) {
        ASSERT_OK(context.give(round));
        if (context.rank == 0 && round == "second") context.release(context.ranks - 1);
        for (int rank = 0; context.rank == 0 && rank < context.ranks; rank++) EXPECT_EQ(context.next().second, round);
    }
    EXPECT_OK(barge_agree(context, "done"));
}

TEST(Collect, ARankThatWentOnInsteadIsNamed) {
    Gathering context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    if (!context.is_last()) {
        ASSERT_OK(context.give("x"));
    }
    EXPECT_EQ(context.outcome_of("something else"), BARGE_ERROR_MISMATCH);
    EXPECT_TRUE(Contains(context.message(), "rank 0 in barge_collect to rank 0"));
    EXPECT_TRUE(Contains(context.message(), "rank " + std::to_string(context.ranks - 1) + " in something else"));
}

TEST(Collect, AWorkersFailureEndsTheRootsWait) {
    Gathering context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    EXPECT_EQ(context.give("x", context.is_last() ? -5 : 0), context.is_last() ? BARGE_ERROR_ARGUMENT : BARGE_OK);
    EXPECT_EQ(context.outcome_of("next"), BARGE_ERROR_ARGUMENT);
    EXPECT_TRUE(Contains(context.message(), "no rank -5"));
}

TEST(Collect, RanksThatAllThinkTheyAreTheRootGetAnError) {
    Gathering context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    ASSERT_OK(context.give("x", context.rank));
    EXPECT_EQ(context.outcome_of(""), BARGE_ERROR_MISMATCH);
    EXPECT_TRUE(Contains(context.message(), "rank 1 in barge_collect to rank 1"));
}

} // namespace
