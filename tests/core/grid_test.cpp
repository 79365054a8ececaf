// The routes of many ranks, on the few that tests have. tests/CMakeLists.txt also runs other tests along them.
#include "comm/comm.h"
#include "sort/sort.h"
#include "support/environment.h"
#include "support/world.h"

#include <algorithm>

namespace {

class Grid : public testing::Test {
  protected:
    const Environment many{Variables{{"BARGE_TEST_MANY_RANKS", "1"}}};
    const Context context{1};
};

// Empty, small, at either limit of what is small, and large. Different senders share some slots.
std::vector<uint32_t> slots_between(int from, int to, int turn) {
    const uint32_t counts[] = {0, 3, 256, 257, 40, 512, 513};
    std::vector<uint32_t> slots(counts[(from * 3 + to + turn) % 7]);
    for (size_t i = 0; i < slots.size(); i++) slots[i] = static_cast<uint32_t>(i) * static_cast<uint32_t>(1 + from % 3);
    return slots;
}

uint64_t value_of(int from, int to, uint32_t slot) { return static_cast<uint64_t>(from * 1000 + to + 1) << 16 | slot; }

struct Pattern {
    std::vector<uint64_t> counts, sent, expected;
    std::vector<uint32_t> slots, expected_slots;

    Pattern(const Context &context, int turn) {
        for (int peer = 0; peer < context.ranks; peer++) {
            counts.push_back(slots_between(context.rank, peer, turn).size());
            for (const uint32_t slot : slots_between(context.rank, peer, turn)) {
                slots.push_back(slot);
                sent.push_back(value_of(context.rank, peer, slot));
            }
            for (const uint32_t slot : slots_between(peer, context.rank, turn)) {
                expected_slots.push_back(slot);
                expected.push_back(value_of(peer, context.rank, slot));
            }
        }
    }
};

using Halo = std::unique_ptr<barge_halo, decltype(&barge_halo_destroy)>;

Halo make_halo(barge_context *context, const std::vector<uint64_t> &counts, const std::vector<uint32_t> &slots) {
    barge_halo *halo = nullptr;
    EXPECT_OK(barge_halo_create(context, counts.data(), slots.data(), &halo));
    return {halo, barge_halo_destroy};
}

void add(const uint32_t *slots, const void *arrived, size_t count, void *combined) {
    for (size_t i = 0; i < count; i++)
        static_cast<uint64_t *>(combined)[slots[i]] += static_cast<const uint64_t *>(arrived)[i];
}

TEST_F(Grid, AlltoallvDeliversSmallAndLargeMessagesInRankOrder) {
    for (int turn = 0; turn < 7; turn++) {
        const Pattern pattern(context, turn);
        void *received = nullptr;
        ASSERT_OK(barge_alltoallv(context, pattern.slots.data(), pattern.counts.data(), 4, &received, nullptr));
        EXPECT_EQ(take<uint32_t>(received, pattern.expected_slots.size()), pattern.expected_slots);
    }
}

TEST_F(Grid, HalosThatOverlapMayEndInAnyOrder) {
    for (int turn = 0; turn < 7; turn++) {
        const Pattern pattern(context, turn);
        const Halo halos[] = {make_halo(context, pattern.counts, pattern.slots),
                              make_halo(context, pattern.counts, pattern.slots)};
        std::vector<uint64_t> forth(pattern.expected.size()), back(pattern.sent.size());
        barge_halo_begin(halos[0].get(), pattern.sent.data(), forth.data(), 8);
        barge_halo_begin_back(halos[1].get(), pattern.expected.data(), back.data(), 8);
        EXPECT_OK(barge_halo_end(halos[context.rank % 2].get()));
        EXPECT_OK(barge_halo_end(halos[1 - context.rank % 2].get()));
        EXPECT_EQ(forth, pattern.expected);
        EXPECT_EQ(back, pattern.sent);
    }
}

TEST_F(Grid, CombiningOnTheWayGivesTheSameSums) {
    for (int turn = 0; turn < 7; turn++) {
        const Pattern pattern(context, turn);
        const Halo halo = make_halo(context, pattern.counts, pattern.slots);
        std::vector<uint64_t> arrived(pattern.expected.size()), sums(2000), expected(2000);
        barge_halo_begin_combining(halo.get(), pattern.sent.data(), arrived.data(), 8, add);
        EXPECT_OK(barge_halo_end(halo.get()));
        const barge_halo_lists lists = barge_halo_combined_lists(halo.get(), 8);
        for (size_t i = 0; i < lists.count; i++)
            EXPECT_TRUE(std::is_sorted(lists.slots + lists.starts[i], lists.slots + lists.starts[i + 1]));
        add(lists.slots, arrived.data(), lists.starts[lists.count], sums.data());
        add(pattern.expected_slots.data(), pattern.expected.data(), pattern.expected.size(), expected.data());
        EXPECT_EQ(sums, expected);
    }
}

// Five ranks make a row of three and one of two, whose ranks borrow the first for the third column.
TEST_F(Grid, SmallMessagesShareHopsAndWideValuesGoDirect) {
    if (context.ranks != 5) GTEST_SKIP() << "the counts are for five ranks";
    const Halo halo = make_halo(context, std::vector<uint64_t>(5, 1), std::vector<uint32_t>(5, 0));
    std::vector<uint64_t> sent(5 * 64UL), arrived(5 * 64UL);
    const auto messages = [&](size_t size) {
        const uint64_t before = barge_context_traffic(context).messages;
        barge_halo_begin_combining(halo.get(), sent.data(), arrived.data(), size, add);
        EXPECT_OK(barge_halo_end(halo.get()));
        return barge_context_traffic(context).messages - before;
    };
    EXPECT_EQ(messages(8), context.rank == 2 ? 2U : 3U);
    const barge_halo_lists lists = barge_halo_combined_lists(halo.get(), 8);
    EXPECT_EQ(lists.starts[lists.count], context.rank == 2 ? 2U : 3U) << "its own value, and one from each row";
    EXPECT_EQ(messages(512), 4U);
}

TEST_F(Grid, BroadcastsAndLongReductionsFollowTheTree) {
    for (const size_t count : {size_t{3}, size_t{2000}}) {
        std::vector<uint64_t> numbers(count, static_cast<uint64_t>(context.rank));
        ASSERT_OK(barge_broadcast(context, context.ranks - 1, numbers.data(), count * 8));
        ASSERT_OK(barge_reduce(context, numbers.data(), count, BARGE_UINT64, BARGE_SUM));
        EXPECT_EQ(numbers, std::vector<uint64_t>(count, static_cast<uint64_t>(context.ranks * (context.ranks - 1))));
    }
}

TEST_F(Grid, TextsAreSplitEvenlyThoughTheyStartAlike) {
    const size_t ranks = static_cast<size_t>(context.ranks), count = context.rank == 1 ? 0 : 3000;
    std::vector<std::string> texts(count);
    std::vector<barge_text> views(count);
    for (size_t i = 0; i < count; i++) {
        texts[i] = "https://example.org/pages/" + std::to_string(context.rank) + "/" + std::to_string(i);
        views[i] = {texts[i].data(), texts[i].size()};
    }
    barge_text_list splitters{};
    EXPECT_OK(barge_text_splitters_find(context, views.data(), count, &splitters));
    std::vector<std::string> firsts;
    for (size_t rank = 1; rank < ranks; rank++)
        firsts.emplace_back(splitters.items[rank].bytes, splitters.items[rank].size);
    barge_text_list_release(&splitters);
    std::vector<uint64_t> shares(ranks);
    for (const std::string &text : texts)
        shares[static_cast<size_t>(std::upper_bound(firsts.begin(), firsts.end(), text) - firsts.begin())]++;
    ASSERT_OK(barge_reduce(context, shares.data(), ranks, BARGE_UINT64, BARGE_SUM));
    const double mean = 3000.0 * static_cast<double>(std::max<size_t>(ranks - 1, 1)) / context.ranks;
    for (const uint64_t share : shares) EXPECT_NEAR(static_cast<double>(share), mean, mean / 4);
}

} // namespace
