#include "sort/sort.h"
#include "support/world.h"

#include <algorithm>
#include <random>

static bool operator==(barge_pair a, barge_pair b) { return a.key == b.key && a.value == b.value; }

namespace {

// Even, tied, crowded near zero, and all equal; then two that fit one word, spread and crowded.
std::vector<barge_pair> random_pairs(int shape, size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<barge_pair> pairs(count);
    for (barge_pair &pair : pairs) {
        const uint64_t key = random(), value = random();
        const barge_pair shapes[] = {{key, value},
                                     {key % 3, value},
                                     {key >> value % 64, value % 4},
                                     {UINT64_MAX, UINT64_MAX},
                                     {~(key >> 24), 7 + (value >> 41)},
                                     {key % 64 ? key % 2 << 30 | key % 3 : key >> 30, value >> 44}};
        pair = shapes[shape];
    }
    return pairs;
}

TEST(Sort, AcrossRanksEqualsTheStandardSort) {
    const Context context;
    for (int shape = 0; shape < 6; shape++) {
        for (const auto &[count, wanted] :
             {std::pair<size_t, uint64_t>{0, 5}, {1, 9}, {300, 7}, {70000, 1000}, {70000, UINT64_MAX}}) {
            const auto own = random_pairs(shape, context.rank == 1 ? 0 : count, static_cast<uint64_t>(context.rank));
            auto expected = from_all_ranks(context, own);
            std::sort(expected.begin(), expected.end(), barge_pair_less);
            expected.resize(std::min(expected.size(), wanted));

            size_t size = own.size();
            auto *pairs = static_cast<barge_pair *>(barge_allocate(context, size, sizeof(barge_pair)));
            std::copy(own.begin(), own.end(), pairs);
            EXPECT_OK(barge_sort_across(context, &pairs, &size, wanted));
            EXPECT_TRUE(from_all_ranks(context, take<barge_pair>(pairs, size)) == expected) << shape << " " << count;
            if (shape < 2 && wanted == UINT64_MAX) {
                EXPECT_LE(size, expected.size() / static_cast<size_t>(context.ranks) * 101 / 100);
            }
        }
    }
}

TEST(Sort, TextsComeInByteOrder) {
    const Context context;
    if (context.ranks > 1) GTEST_SKIP() << "one rank is enough";
    std::mt19937_64 random(1);
    std::vector<std::string> texts(150000);
    for (size_t i = 0; i < texts.size(); i++) {
        texts[i] = i % 500 == 0 ? std::string(2000, 'x') : i % 4 ? "https://example.org/" : "";
        for (uint64_t length = random() % 24; length > 0; length--) texts[i] += "\0a\xff"[random() % 3];
    }
    std::vector<barge_text> views(texts.size());
    for (size_t i = 0; i < texts.size(); i++) views[i] = {texts[i].data(), texts[i].size()};
    std::vector<std::string> found, expected = texts;
    for (const barge_pair &place :
         take<barge_pair>(barge_sort_texts(context, views.data(), views.size()), views.size()))
        found.push_back(texts[place.value]);
    std::sort(expected.begin(), expected.end());
    EXPECT_TRUE(found == expected);
}

} // namespace
