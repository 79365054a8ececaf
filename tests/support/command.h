// Runs the programs as a user would, in a scratch folder, alone or under mpirun.
#pragma once

#include "contains.h"
#include "files.h"

struct Result {
    int code = 0;
    std::string out, err;
};

class CommandTest : public testing::TestWithParam<int> {
  protected:
    ~CommandTest() override { remove_folder(folder); }

    // In `script`, $RUN launches what follows it on this test's ranks. There, Open MPI's own leaks would drown ours.
    Result run(const std::string &script) const {
        const std::string launcher =
            GetParam() > 1 ? MPIRUN " " + std::to_string(GetParam()) + " -x ASAN_OPTIONS=detect_leaks=0" : "";
        write_file(folder + "/script", "PATH=" BIN ":$PATH; RUN='" + launcher + "'; cd " + work + "\n" + script);
        Result result;
        result.out =
            shell("mkdir -p " + work + "; bash " + folder + "/script </dev/null 2>" + folder + "/err", &result.code);
        result.err = read_file(folder + "/err");
        return result;
    }

    void expect_failure(const std::string &script, int code, const std::string &reason) const {
        const Result result = run(script);
        EXPECT_EQ(result.code, code) << script << "\n" << result.err;
        EXPECT_EQ(result.out, "") << script;
        EXPECT_TRUE(Contains(result.err, reason));
        EXPECT_EQ(result.err.find('\n'), result.err.size() - 1) << "not one line: " << result.err;
    }

    const std::string folder = make_scratch_folder(), work = folder + "/work";
};
