// Folders of parts, which the ranks inspect and read side by side.
#include "reading.h"

#include "runtime/runtime.h"

namespace {

class Parts : public Reading {
  protected:
    void write(const std::vector<std::string> &parts) const {
        for (size_t i = 0; context.rank == 0 && i < parts.size(); i++)
            write_file(folder.path + "/part-" + std::to_string(100 + i), parts[i]);
        EXPECT_OK(barge_agree(context, "Parts::write"));
    }

    uint64_t opens(barge_operation over_ranks) const {
        uint64_t count = barge_context_usage(context, PHASE_READ).opens;
        EXPECT_OK(barge_reduce(context, &count, 1, BARGE_UINT64, over_ranks));
        return count;
    }

    std::string refusal() { return PathReadsAs(folder.path, {}).message(); }
};

TEST_F(Parts, AreOpenedOnceByTheRankThatReadsThem) {
    std::vector<std::string> parts;
    Arcs arcs;
    for (int part = 0; part < 30; part++) {
        parts.push_back("source,target\n" + std::to_string(part) + "," + std::to_string(part + 1) + "\n");
        arcs.emplace_back(std::to_string(part), std::to_string(part + 1), 1);
    }
    write(parts);
    EXPECT_TRUE(PathReadsAs(folder.path, arcs));
    EXPECT_LE(opens(BARGE_SUM), parts.size() + 1);
    EXPECT_LE(opens(BARGE_MAX), parts.size() / static_cast<size_t>(context.ranks) + 1);
}

TEST_F(Parts, WithoutAHeaderFollowTheLatestOne) {
    write({"source,target\n1,2\n", "3,4\n", "", "target,source\n5,6\n", "7,8\n", "source,target\n9,10\n", "11,12\n"});
    EXPECT_TRUE(PathReadsAs(
        folder.path, {{"1", "2", 1}, {"3", "4", 1}, {"6", "5", 1}, {"8", "7", 1}, {"9", "10", 1}, {"11", "12", 1}}));
}

TEST_F(Parts, TheFirstThatDoesNotFitIsNamed) {
    write({"1 2\n", "3 4\n", "5 6 7 8\n", "1 2 3\n", "5 6\n"});
    EXPECT_TRUE(Contains(refusal(), "part-102:1: it has another number of columns than " + folder.path + "/part-101"));
}

// Each row has two lines, and its long note makes the parts large at little cost.
TEST_F(Parts, LargeOnesAreLaidEndToEndAndKeepTheirLineNumbers) {
    const int rows[] = {2200, 10, 2200};
    const std::string note = ",\"" + std::string(1000, 'x') + "\n" + std::string(1000, 'y') + "\"\n";
    std::vector<std::string> parts;
    Arcs arcs;
    for (const int count : rows) {
        parts.emplace_back("source,target,note\n");
        for (int row = 0; row < count; row++) {
            arcs.emplace_back(std::to_string(arcs.size()), std::to_string(row), 1);
            parts.back() += std::get<0>(arcs.back()) + "," + std::get<1>(arcs.back()) + note;
        }
    }
    write(parts);
    EXPECT_TRUE(PathReadsAs(folder.path, arcs));
    EXPECT_LE(opens(BARGE_SUM), 2 * parts.size() + static_cast<size_t>(context.ranks));
    parts[2] += "7\n";
    write(parts);
    EXPECT_TRUE(Contains(refusal(), "part-102:4402:"));
}

} // namespace
