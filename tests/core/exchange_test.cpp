#include "comm/comm.h"
#include "support/world.h"

#include <barge/halo.h>

#include <cmath>

namespace {

constexpr size_t limits[] = {1, 3, 7, 0};

uint64_t items_between(int from, int to) { return static_cast<uint64_t>((from * 7 + to * 3) % 5) * 9; }
uint32_t item(int from, int to, uint64_t index) {
    return static_cast<uint32_t>(from * 100000 + to * 1000) + static_cast<uint32_t>(index);
}

struct Traffic {
    std::vector<uint32_t> sent, expected;
    std::vector<uint64_t> counts, expected_counts;

    explicit Traffic(const Context &context) {
        for (int peer = 0; peer < context.ranks; peer++) {
            counts.push_back(items_between(context.rank, peer));
            expected_counts.push_back(items_between(peer, context.rank));
            for (uint64_t i = 0; i < counts.back(); i++) sent.push_back(item(context.rank, peer, i));
            for (uint64_t i = 0; i < expected_counts.back(); i++) expected.push_back(item(peer, context.rank, i));
        }
    }
};

TEST(Exchange, AlltoallvDeliversWhateverTheMessageLimit) {
    for (const size_t limit : limits) {
        const Context context(1, limit);
        const Traffic traffic(context);
        std::vector<uint64_t> counts(traffic.counts.size());
        void *received = nullptr;
        const barge_traffic before = barge_context_traffic(context);
        ASSERT_OK(barge_alltoallv(context, traffic.sent.data(), traffic.counts.data(), 4, &received, counts.data()));
        EXPECT_EQ(counts, traffic.expected_counts);
        EXPECT_EQ(take<uint32_t>(received, traffic.expected.size()), traffic.expected);
        const barge_traffic after = barge_context_traffic(context);
        if (limit > 0) {
            EXPECT_LE(after.bytes - before.bytes, (after.messages - before.messages) * limit);
        }
    }
}

TEST(Exchange, RanksUseTheSmallestOfTheirLimits) {
    int rank = 0;
    if (world != MPI_COMM_NULL) MPI_Comm_rank(world, &rank);
    const Context context(1, 5 + static_cast<size_t>(rank));
    EXPECT_EQ(from_all_ranks(context, std::vector<int>(50, 4)),
              std::vector<int>(50 * static_cast<size_t>(context.ranks), 4));
}

TEST(Halo, SendsValuesOnlyAndCanBeReused) {
    for (const size_t limit : limits) {
        const Context context(1, limit);
        const Traffic traffic(context);
        barge_halo *halo = nullptr;
        ASSERT_OK(barge_halo_create(context, traffic.counts.data(), traffic.sent.data(), &halo));
        const barge_halo_arrivals arrivals = barge_halo_incoming(halo);
        EXPECT_EQ(std::vector<uint32_t>(arrivals.slots, arrivals.slots + arrivals.starts[context.ranks]),
                  traffic.expected);
        for (const double factor : {0.5, -3.0}) {
            std::vector<double> values, received(traffic.expected.size());
            for (const uint32_t slot : traffic.sent) values.push_back(slot * factor);
            const uint64_t before = barge_context_traffic(context).bytes;
            barge_halo_begin(halo, values.data(), received.data(), sizeof(double));
            barge_halo_advance(halo);
            EXPECT_OK(barge_halo_end(halo));
            EXPECT_EQ(barge_context_traffic(context).bytes - before,
                      8 * (values.size() - items_between(context.rank, context.rank)));
            for (size_t i = 0; i < received.size(); i++) EXPECT_EQ(received[i], traffic.expected[i] * factor);
        }
        barge_halo_destroy(halo);
    }
}

TEST(Reduce, SumsAndExtremesOfAnyLength) {
    const Context context(1, 50);
    const int64_t ranks = context.ranks;
    for (const size_t count : {size_t{0}, size_t{1}, size_t{14}, size_t{15}, size_t{300}}) {
        std::vector<int64_t> sums(count, context.rank - 1), least = sums;
        std::vector<double> most(count, context.rank * 0.5);
        ASSERT_OK(barge_reduce(context, sums.data(), count, BARGE_INT64, BARGE_SUM));
        ASSERT_OK(barge_reduce(context, least.data(), count, BARGE_INT64, BARGE_MIN));
        ASSERT_OK(barge_reduce(context, most.data(), count, BARGE_DOUBLE, BARGE_MAX));
        EXPECT_EQ(sums, std::vector<int64_t>(count, ranks * (ranks - 3) / 2));
        EXPECT_EQ(least, std::vector<int64_t>(count, -1));
        EXPECT_EQ(most, std::vector<double>(count, (context.ranks - 1) * 0.5));
    }
}

TEST(Reduce, ANotANumberIsNeverHidden) {
    const Context context;
    double value = context.is_last() ? NAN : 1;
    ASSERT_OK(barge_reduce(context, &value, 1, BARGE_DOUBLE, BARGE_MIN));
    EXPECT_TRUE(std::isnan(value));
}

TEST(Reduce, FoldsInRankOrder) {
    const Context context;
    char text[16] = {static_cast<char>('a' + context.rank)};
    const auto join = [](void *into, const void *from, size_t, void *) {
        (static_cast<char *>(into) + std::string(static_cast<const char *>(from))).copy(static_cast<char *>(into), 15);
    };
    ASSERT_OK(barge_reduce_with(context, text, 1, sizeof text, join, nullptr));
    EXPECT_EQ(text, std::string("abcdefghijklmno").substr(0, static_cast<size_t>(context.ranks)));
}

TEST(Reduce, PrefixSum) {
    const Context context;
    uint64_t before = 0, total = 0;
    ASSERT_OK(barge_prefix_sum(context, uint64_t{1} << context.rank, &before, &total));
    EXPECT_EQ(before, (uint64_t{1} << context.rank) - 1);
    EXPECT_EQ(total, (uint64_t{1} << context.ranks) - 1);
}

TEST(Gather, TakesUnequalAndEmptyParts) {
    const Context context(1, 3);
    const auto part = [](int rank) {
        return std::string(static_cast<size_t>(rank % 2 ? 0 : 10 + rank), static_cast<char>('a' + rank));
    };
    std::string expected;
    for (int rank = 0; rank < context.ranks; rank++) expected += part(rank);
    const std::string own = part(context.rank);
    void *received = nullptr;
    ASSERT_OK(barge_gather(context, context.ranks - 1, own.data(), own.size(), &received, nullptr));
    if (context.is_last())
        EXPECT_EQ(take<char>(received, expected.size()), std::vector<char>(expected.begin(), expected.end()));
    else
        EXPECT_EQ(received, nullptr);
}

TEST(Gather, TakesMoreThanTwoGibibytesFromOneRank) {
    const Context context;
    if (context.ranks != 2 || IS_SANITIZED) GTEST_SKIP() << "it needs 2 GiB, so once is enough";
    const size_t large = (size_t{1} << 31) + 12345, size = context.rank == 1 ? large : 3, stride = 100000007;
    char *own = static_cast<char *>(barge_allocate_zeroed(context, size, 1));
    for (size_t back = 1; own && back <= size; back += stride) own[size - back] = static_cast<char>(1 + back / stride);
    void *received = nullptr;
    uint64_t sizes[2] = {};
    ASSERT_OK(barge_gather(context, 0, own, size, &received, sizes));
    for (size_t back = 1; context.rank == 0 && back <= large; back += stride)
        EXPECT_EQ(static_cast<char *>(received)[3 + large - back], static_cast<char>(1 + back / stride));
    if (context.rank == 0) {
        EXPECT_EQ(sizes[1], large);
    }
    barge_free(received);
    barge_free(own);
}

TEST(Context, WorksOnASubCommunicatorBesideTheCallersTraffic) {
    if (world == MPI_COMM_NULL) GTEST_SKIP() << "needs MPI";
    int rank = 0, ranks = 0, stray = 0;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &ranks);
    MPI_Comm half = MPI_COMM_NULL;
    MPI_Comm_split(world, rank % 2, rank, &half);
    MPI_Request anything = MPI_REQUEST_NULL;
    MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, half, &anything);
    barge_context *context = nullptr;
    ASSERT_OK(barge_context_create(half, nullptr, &context, nullptr));
    std::vector<int> expected;
    for (int other = rank % 2; other < ranks; other += 2) expected.push_back(other);
    EXPECT_EQ(from_all_ranks(context, std::vector<int>{rank}), expected);
    barge_context_destroy(context);
    MPI_Send(&ranks, 1, MPI_INT, rank / 2, 0, half);
    MPI_Wait(&anything, MPI_STATUS_IGNORE);
    EXPECT_EQ(stray, ranks);
    MPI_Comm_free(&half);
}

TEST(Agreement, OneRanksFailureReachesAllAndIsThenCleared) {
    const Context context(1, 7);
    if (context.is_last()) barge_fail(context, BARGE_ERROR_INPUT, "bad %s", "thing");
    if (context.is_last()) barge_fail(context, BARGE_ERROR_MEMORY, "a consequence");
    uint64_t value = 1;
    EXPECT_EQ(barge_reduce(context, &value, 1, BARGE_UINT64, BARGE_SUM), BARGE_ERROR_INPUT);
    EXPECT_EQ(context.message(), "bad thing");
    EXPECT_OK(barge_reduce(context, &value, 1, BARGE_UINT64, BARGE_SUM));
    EXPECT_EQ(value, static_cast<uint64_t>(context.ranks));
}

TEST(Agreement, TheLowestFailingRankIsReported) {
    const Context context;
    if (context.rank >= context.ranks / 2) barge_fail(context, BARGE_ERROR_CALLBACK, "%d", context.rank);
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_CALLBACK);
    EXPECT_EQ(context.message(), std::to_string(context.ranks / 2));
}

TEST(Agreement, NullArgumentsOnOneRankFailAll) {
    const Context context;
    const Traffic traffic(context);
    void *received = nullptr;
    double value = 0;
    const bool wrong = context.is_last();
    EXPECT_EQ(barge_reduce(context, wrong ? nullptr : &value, 1, BARGE_DOUBLE, BARGE_SUM), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(barge_allgather(context, wrong ? nullptr : &value, 8, &received, nullptr), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(
        barge_alltoallv(context, traffic.sent.data(), wrong ? nullptr : traffic.counts.data(), 4, &received, nullptr),
        BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(barge_gather(context, context.ranks, &value, 8, &received, nullptr), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(received, nullptr);
}

TEST(Agreement, DifferentCallsAreNamed) {
    const Context context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    void *received = nullptr;
    EXPECT_EQ(context.rank == 1 ? barge_agree(context, "something else")
                                : barge_gather(context, 0, "x", 1, &received, nullptr),
              BARGE_ERROR_MISMATCH);
    const std::string others = context.ranks == 2   ? "rank 0"
                               : context.ranks == 3 ? "ranks 0, 2"
                                                    : "ranks 0, 2-" + std::to_string(context.ranks - 1);
    EXPECT_EQ(context.message(),
              "ranks are in different calls: " + others + " in barge_gather to rank 0; rank 1 in something else");
    if (context.rank == 0) {
        EXPECT_EQ(barge_agree(context, "alone"), BARGE_ERROR_MISMATCH);
    }
}

TEST(Agreement, ARankThatHasShutDownIsNamed) {
    const Context context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    if (context.is_last()) return;
    void *received = nullptr;
    EXPECT_EQ(barge_allgather(context, "x", 1, &received, nullptr), BARGE_ERROR_MISMATCH);
    EXPECT_TRUE(Contains(context.message(), "rank " + std::to_string(context.ranks - 1) + " in barge_context_destroy"));
}

TEST(Agreement, DifferentSizesAreAMismatch) {
    const Context context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    double values[200] = {};
    EXPECT_EQ(barge_reduce(context, values, context.rank == 0 ? 200 : 2, BARGE_DOUBLE, BARGE_SUM),
              BARGE_ERROR_MISMATCH);
    EXPECT_TRUE(Contains(context.message(), "200 x 8 bytes"));
}

TEST(Memory, MoreThanTheHostHasIsAnErrorNotACrash) {
    const Context context;
    if (context.is_last()) {
        EXPECT_EQ(barge_allocate(context, size_t{1} << 46, 1), nullptr);
    }
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_MEMORY);
    EXPECT_EQ(barge_allocate(context, SIZE_MAX / 2, 4), nullptr);
    EXPECT_EQ(barge_agree(context, "test"), BARGE_ERROR_MEMORY);
}

} // namespace
