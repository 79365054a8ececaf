// Refusing an ordinary edge list is a fault too. These are drawn at random from many shapes, ids and further columns.
#include "reading.h"

#include <algorithm>
#include <random>

namespace {

using Ordinary = Reading;

class Draws {
  public:
    explicit Draws(uint64_t seed) : engine(seed) {}
    uint64_t below(uint64_t limit) { return engine() % limit; }
    template <typename T> T among(std::initializer_list<T> choices) { return choices.begin()[below(choices.size())]; }

  private:
    std::mt19937_64 engine;
};

enum Shape { SPARSE, DENSE, PATH, CYCLE, OUT_STAR, IN_STAR, TREE, GRID, CITATIONS, TWO_SIDED, SHAPES };

barge_edge draw_edge(Shape shape, uint64_t row, uint64_t rows, Draws &draw) {
    const uint64_t few = 4 + rows / 12, many = 4 + rows / 2;
    switch (shape) {
    case SPARSE: return {draw.below(many), draw.below(many)};
    case DENSE: return {draw.below(few), draw.below(few)};
    case PATH: return {row, row + 1};
    case CYCLE: return {row, (row + 1) % rows};
    case OUT_STAR: return {0, row + 1};
    case IN_STAR: return {row + 1, 0};
    case TREE: return {row + 1, draw.below(row + 1)};
    case GRID: return {row / 2, row / 2 + (row % 2 ? 1 : few)};
    case CITATIONS: return {row / 4 + 1, draw.below(draw.below(row / 4 + 1) + 1)};
    default: return {draw.below(few), 10 * rows + draw.below(many)};
    }
}

std::string word_for(uint64_t number) {
    std::string word;
    for (number += 400; number > 0; number /= 20) word += "bcdfghklmnprstaeiouy"[number % 20];
    return word;
}

enum Naming { FROM_ZERO, FROM_ONE, OFFSET, SCATTERED, NUMBERED, WORDS, ADDRESSES, NAMINGS };

std::string name_for(Naming naming, uint64_t id) {
    switch (naming) {
    case FROM_ZERO: return std::to_string(id);
    case FROM_ONE: return std::to_string(id + 1);
    case OFFSET: return std::to_string(id + 1500000000);
    case SCATTERED: return std::to_string((id + 1) * 2654435761 % 4294967291);
    case NUMBERED: return "v" + std::to_string(id + 1);
    case WORDS: return word_for(id);
    default: return "https://example.org/" + word_for(id);
    }
}

enum Extra { ONES, RATING, COUNT, PERCENT, AMOUNT, FRACTION, SECONDS, DATE, YEAR, CATEGORY, ROW, REMARK, EXTRAS };

std::string draw_extra(Extra extra, uint64_t row, Draws &draw) {
    switch (extra) {
    case ONES: return "1";
    case RATING: return std::to_string(1 + draw.below(5));
    case COUNT: return std::to_string(100 / (1 + draw.below(100)));
    case PERCENT: return std::to_string(1 + draw.below(100));
    case AMOUNT: return std::to_string(draw.below(100000));
    case FRACTION: return "0." + std::to_string(10 + draw.below(90));
    case SECONDS: return std::to_string(1300000000 + 977 * row);
    case DATE: return "2020-0" + std::to_string(1 + draw.below(9)) + "-1" + std::to_string(draw.below(10));
    case YEAR: return std::to_string(1990 + draw.below(30));
    case CATEGORY: return draw.among({"friend", "family", "work"});
    case ROW: return "e" + std::to_string(row);
    default: return "Re-" + word_for(draw.below(100000));
    }
}

TEST_F(Ordinary, EdgeListsAreNeverRefused) {
    const uint64_t files = context.ranks == 1 ? 1000 : 40;
    for (uint64_t seed = 0; seed < files; seed++) {
        Draws draw(seed);
        const auto shape = static_cast<Shape>(draw.below(SHAPES));
        const auto naming = static_cast<Naming>(draw.below(NAMINGS));
        const uint64_t rows = seed % 100 == 0 ? 20000 : draw.among({3U, 4U, 6U, 12U, 30U, 100U, 250U, 700U});
        std::vector<barge_edge> edges;
        for (uint64_t row = 0; row < rows; row++) edges.push_back(draw_edge(shape, row, rows, draw));
        const uint64_t order = draw.below(3);
        if (order == 0)
            std::stable_sort(edges.begin(), edges.end(),
                             [](barge_edge a, barge_edge b) { return a.source < b.source; });
        for (size_t row = 1; order == 1 && row < rows; row++) std::swap(edges[row], edges[draw.below(row + 1)]);
        std::vector<Extra> extras(draw.among({0U, 1U, 1U, 1U, 2U, 3U}));
        for (Extra &extra : extras) extra = static_cast<Extra>(draw.below(EXTRAS));

        // Without a header, a first row of words that come nowhere else could be one.
        const std::string between = draw.among({" ", "\t", ",", ";"});
        const bool is_doubtful = naming == WORDS && std::none_of(edges.begin() + 1, edges.end(), [&](barge_edge edge) {
                                     return edge.source == edges[0].source || edge.target == edges[0].target;
                                 });
        // So could a first row that happens to give the number of the others.
        const bool has_count = naming <= FROM_ONE && std::max(edges[0].source, edges[0].target) + naming + 1 >= rows &&
                               shape != PATH && shape != OUT_STAR && shape != IN_STAR;
        std::string text;
        if (is_doubtful || has_count || (naming < NUMBERED && draw.below(4) == 0)) {
            text = is_doubtful ? "from" + between + "to" : "payer" + between + "payee";
            for (size_t i = 0; i < extras.size(); i++) text += between + word_for(i);
            text += "\n";
        }
        Arcs arcs;
        for (const barge_edge &edge : edges) {
            arcs.emplace_back(name_for(naming, edge.source), name_for(naming, edge.target), 1);
            text += std::get<0>(arcs.back()) + between + std::get<1>(arcs.back());
            for (const Extra extra : extras) text += between + draw_extra(extra, arcs.size(), draw);
            text += "\n";
        }
        EXPECT_TRUE(ReadsAs("g", text, arcs)) << "seed " << seed << ": shape " << shape << ", " << rows << " rows";
    }
}

} // namespace
