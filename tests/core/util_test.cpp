#include "util/util.h"

#include <gtest/gtest.h>

#include <atomic>
#include <map>
#include <random>
#include <set>
#include <thread>
#include <vector>

namespace {

using numbers = std::vector<uint64_t>;

std::vector<uint32_t> members_of(const std::vector<uint64_t> &bits) {
    std::vector<uint32_t> members(bits.size() * BARGE_WORD_BITS);
    members.resize(barge_bits_list(bits.data(), 0, bits.size(), members.data()));
    return members;
}

TEST(BitSet, HoldsWhatAnOrderedSetDoes) {
    std::mt19937 random(1);
    std::vector<uint64_t> bits(barge_bits_words(300));
    std::set<uint32_t> expected;
    for (int round = 0; round < 500; round++) {
        const auto added = static_cast<uint32_t>(random() % 300), removed = static_cast<uint32_t>(random() % 300);
        EXPECT_EQ(barge_bits_claim(bits.data(), added), expected.insert(added).second);
        barge_bits_clear(bits.data(), removed);
        expected.erase(removed);
    }
    EXPECT_EQ(members_of(bits), std::vector<uint32_t>(expected.begin(), expected.end()));
    EXPECT_EQ(barge_bits_count(bits.data(), bits.size()), expected.size());
}

TEST(BitSet, SetsRangesThatStartAndEndAnywhereInAWord) {
    for (const uint32_t first : {0U, 1U, 63U, 64U, 100U}) {
        for (const uint32_t count : {0U, 1U, 28U, 63U, 64U, 65U, 200U}) {
            std::vector<uint64_t> bits(barge_bits_words(300));
            barge_bits_set_range(bits.data(), first, first + count);
            for (uint32_t i = 0; i <= 300; i++)
                ASSERT_EQ(barge_bits_test(bits.data(), i), i >= first && i < first + count) << first << "+" << count;
        }
    }
}

TEST(BitSet, EachMemberIsClaimedByOneThread) {
    const uint64_t count = 100000;
    std::vector<uint64_t> bits(barge_bits_words(count));
    std::atomic<uint64_t> claims{0};
    const auto claim_all = [&] {
        for (uint64_t i = 0; i < count; i++) claims += barge_bits_claim_atomic(bits.data(), i);
    };
    std::thread other(claim_all);
    claim_all();
    other.join();
    EXPECT_EQ(claims, count);
}

TEST(Scan, GivesEachPartItsPlaceInEachBucket) {
    std::vector<uint64_t> counts{3, 0, 2};
    EXPECT_EQ(barge_scan(counts.data(), counts.size(), counts.data()), 5U);
    EXPECT_EQ(counts, (numbers{0, 3, 3}));

    std::vector<uint64_t> cursors{1, 2, 99, 3, 4, 99}, starts(3);
    EXPECT_EQ(barge_scan_parts(cursors.data(), 2, 3, 2, starts.data()), 10U);
    EXPECT_EQ(cursors, (numbers{0, 4, 99, 1, 6, 99}));
    EXPECT_EQ(starts, (numbers{0, 4, 10}));
}

TEST(Ranges, WeightedPartsCoverAllItemsAndFindTheirOwners) {
    const std::vector<uint64_t> starts{10, 10, 110, 135, 160, 185, 210, 210, 210};
    std::vector<uint64_t> firsts;
    for (uint64_t part = 0; part <= 4; part++)
        firsts.push_back(barge_range_weighted_start(starts.data(), 8, 0, part, 4));
    EXPECT_EQ(firsts, (numbers{0, 2, 2, 4, 8}));
    numbers owners;
    for (uint64_t item = 0; item < 8; item++) owners.push_back(barge_range_owner(firsts.data(), 4, item));
    EXPECT_EQ(owners, (numbers{0, 0, 2, 2, 3, 3, 3, 3}));
    EXPECT_EQ(barge_range_even(UINT64_MAX, 2, 3).end, UINT64_MAX);
}

TEST(HashIndex, FindsTheFirstPlaceOfEachKey) {
    for (const uint32_t count : {0U, 1U, 7U, 1000U}) {
        std::mt19937 random(count);
        std::vector<uint32_t> keys(count), room(barge_hash_index_entries(count), 77);
        const barge_hash_index index = barge_hash_index_clear(room.data(), count);
        std::map<uint32_t, uint32_t> expected;
        for (uint32_t place = 0; place < count; place++) {
            keys[place] = static_cast<uint32_t>(random() % count) << 20;
            uint32_t *entry = barge_hash_index_find32(index, keys.data(), 1, keys[place]);
            if (*entry == 0) *entry = place + 1;
            EXPECT_EQ(*entry - 1, expected.emplace(keys[place], place).first->second);
        }
        EXPECT_EQ(*barge_hash_index_find32(index, keys.data(), 1, 5), 0U);
    }
}

TEST(HashIndex, TakesKeysFromSeveralThreads) {
    const uint32_t count = 50000;
    std::vector<uint64_t> keys(count);
    for (uint32_t place = 0; place < count; place++) keys[place] = uint64_t{place} << 44;
    std::vector<uint32_t> room(barge_hash_index_entries(count));
    const barge_hash_index index = barge_hash_index_clear(room.data(), count);
    const auto add_half = [&](uint32_t first) {
        for (uint32_t place = first; place < count; place += 2)
            barge_hash_index_add64_atomic(index, keys[place], place);
    };
    std::thread other(add_half, 1);
    add_half(0);
    other.join();
    for (uint32_t place = 0; place < count; place++)
        ASSERT_EQ(*barge_hash_index_find64(index, keys.data(), 1, keys[place]), place + 1);
}

} // namespace
