// The commands as a stranger meets them: help, hints, refusals of wrong usage, and the words of messages.
#include "support/command.h"

#include "util/util.h"

#include <sstream>

namespace {

class Usage : public CommandTest {
  protected:
    Usage() { run("printf '1 2\\n2 3\\n' > g.txt"); }

    std::string output_of(const std::string &script) const {
        const Result result = run(script);
        EXPECT_EQ(result.code, 0) << script << "\n" << result.err;
        return result.out;
    }
};

// The arguments are parsed before any rank starts.
INSTANTIATE_TEST_SUITE_P(Ranks, Usage, testing::Values(1));

TEST_P(Usage, EveryHelpOpensWithTwoExamplesThatWork) {
    run("printf 'from,to\\nJazz,Blues\\nBlues,Soul\\nSoul,Blues\\n' > links.csv; printf 'from,to,km\\nOslo,Moss,60\\n' "
        "> roads.csv");
    std::istringstream listed(output_of("barge help | awk '/^Commands:/ {on = 1; next} !NF {on = 0} on {print $1}'"));
    std::vector<std::string> commands = {"pagerank", "barge"};
    for (std::string word; listed >> word;) commands.push_back("barge " + word);
    EXPECT_GE(commands.size(), 12U);
    for (const std::string &command : commands) {
        std::istringstream help(output_of(command + " --help"));
        size_t examples = 0;
        bool is_opening = true;
        for (std::string line; std::getline(help, line);) {
            EXPECT_LE(line.size(), 80U) << line;
            is_opening &= line.rfind("Usage: " + command, 0) != 0;
            if (!is_opening || line.rfind("  " + command + " ", 0) != 0) continue;
            examples++;
            if (HAS_METIS || command != "barge partition") output_of(line);
        }
        EXPECT_EQ(examples, 2U) << command;
        EXPECT_FALSE(is_opening) << command;
    }
}

TEST_P(Usage, HelpListsOnlyWhatHasAnEffect) {
    const std::tuple<std::string, std::string, bool> cases[] = {
        {"pagerank", "--damping", true}, {"pagerank", "--device", true},    {"pagerank", "--root", false},
        {"bfs", "--root", true},         {"bfs", "--weight", false},        {"bfs", "--digits", false},
        {"sssp", "--weight", true},      {"lcc", "--device", false},        {"lcc", "--digits", true},
        {"info", "--top", false},        {"convert", "--partition", false}, {"generate", "--source", false},
        {"", "--threads", false}};
    for (const auto &[command, option, is_listed] : cases)
        EXPECT_EQ(output_of("barge help " + command).find("\n  " + option + " ") != std::string::npos, is_listed)
            << command << " " << option;
    EXPECT_TRUE(Contains(output_of("pagerank -h"), "\nOutput:\n  -o, --output FILE"));
    EXPECT_EQ(output_of("barge wcc g.txt --weight 3 --digits 3"), "vertex\tcomponent\n1\t1\n2\t1\n3\t1\n");
}

TEST_P(Usage, BargeHasPageRankAndHelp) {
    EXPECT_EQ(output_of("barge pagerank g.txt --top 1 --digits 6"), "vertex\tpagerank\n3\t0.474412\n");
    for (const char *call : {"barge help sssp", "barge --help sssp", "barge sssp -h", "barge sssp g.txt --help"})
        EXPECT_TRUE(Contains(output_of(call), "Usage: barge sssp --root")) << call;
    EXPECT_TRUE(Contains(output_of("barge help help"), "Usage: barge COMMAND"));
}

TEST_P(Usage, RefusalsSayWhatWasProbablyMeant) {
    const char *cases[][2] = {{"pagerank g.txt --alpha 0.9", "unknown option --alpha; did you mean --damping?"},
                              {"pagerank g.txt --dampnig 0.5", "did you mean --damping?"},
                              {"pagerank g.txt --damp=0.5", "--damp; did you mean --damping?"},
                              {"pagerank g.txt --maxIter 5", "did you mean --max-iterations?"},
                              {"pagerank g.txt --self_loops drop", "did you mean --self-loops?"},
                              {"pagerank g.txt --tpo 5", "did you mean --top?"},
                              {"pagerank g.txt -output out", "did you mean --output?"},
                              {"pagerank g.txt --resetProbability 0.15", "1 minus the chance"},
                              {"pagerank -i g.txt", "without an option"},
                              {"pagerank g.txt -np 4", "mpirun -np 4"},
                              {"pagerank g.txt --zebra", "--help lists the options"},
                              {"pagerank g.txt --quiet=1", "takes no value"},
                              {"pagerank g.txt --tol", "--tol needs a value"},
                              {"pagerank g.txt -o --quiet", "-o needs a value before --quiet"},
                              {"barge wcc g.txt --damping 0.5", "an option of other commands"},
                              {"barge bfs g.txt --start 1", "did you mean --root?"},
                              {"barge bfs g.txt --source 1", "--source names a column"},
                              {"barge bsf g.txt --root 1", "no command \"bsf\"; did you mean bfs?"},
                              {"barge components g.txt", "did you mean wcc?"},
                              {"barge help zebra", "no command \"zebra\"; give pagerank, "},
                              {"barge --quiet wcc g.txt", "name a command first"},
                              {"barge", "name a command first: pagerank, "}};
    for (const auto &[call, reason] : cases) expect_failure(call, 2, reason);
    EXPECT_EQ(list_folder(work), std::set<std::string>{"g.txt"});
    output_of("pagerank g.txt --output=--quiet; test -s ./--quiet");
}

TEST_P(Usage, ASecondValueNeverReplacesTheFirst) {
    for (const char *call :
         {"barge bfs g.txt --root 1 --root 2", "pagerank g.txt --personalize a --personalize=b",
          "pagerank g.txt --label 2 --label 3", "pagerank g.txt -o a --output b", "pagerank g.txt --top 1 --top 2",
          "pagerank g.txt --damping 0.5 --damping 0.9", "pagerank g.txt --sort score --sort vertex",
          "pagerank g.txt --delimiter , --delimiter tab"})
        expect_failure(call, 2, "is given twice");
    EXPECT_EQ(output_of("pagerank g.txt --seed 2 --seed 3 --damping 0 --top 2 --top 2 --quiet --quiet"),
              "vertex\tpagerank\n2\t0.5\n3\t0.5\n");
}

TEST_P(Usage, TheToleranceThatAMessageAdvisesIsMet) {
    run("printf '1 2 3\\n2 3 1\\n2 1 2\\n' > w.txt");
    const auto follow_advice = [&](const std::string &call, const std::string &before_number) {
        const std::string message = run(call).err;
        const size_t advice = message.find(before_number);
        ASSERT_NE(advice, std::string::npos) << call << "\n" << message;
        const std::string rest = message.substr(advice + before_number.size());
        output_of(call.substr(0, call.find(" --tol")) + " --tol " + rest.substr(0, rest.find_first_of(" ,")));
    };
    for (const char *damping : {"0", "0.3", "0.85", "0.99"})
        for (const char *graph : {"g.txt", "g.txt --seed 1", "w.txt --weight 3 --seed 2"})
            follow_advice(std::string("pagerank ") + graph + " --damping " + damping + " --tol 1e-20", "give --tol ");
    // These would do without weights, so only the solver can refuse them.
    follow_advice("pagerank w.txt --weight 3 --tol 1e-14", "give a tolerance of ");
    follow_advice("pagerank w.txt --weight 3 --damping 0.99 --tol 2e-13", "give a tolerance of ");
    follow_advice("pagerank w.txt --max-iterations 1 --tol 1e-9", "the error bound is ");
}

TEST_P(Usage, CountsAgreeWithTheirNounsAndNoProcessIsCalledARank) {
    EXPECT_TRUE(Contains(run("pagerank g.txt --max-iterations 1").err, "limit of 1 iteration the"));
    EXPECT_TRUE(Contains(output_of("barge info g.txt"), "1 vertex has none"));
    EXPECT_TRUE(Contains(run("pagerank g.txt --threads 1").err, "in 1 process with 1 thread.\n"));
}

TEST_P(Usage, UsersTextCannotCommandTheTerminal) {
    const char *calls[] = {"pagerank g.txt --seed \"$T\"",
                           "barge bfs g.txt --root \"$T\"",
                           "pagerank c.csv --where \"$T=x\"",
                           "pagerank g.txt --top \"$T\"",
                           "pagerank g.txt \"--$T\"",
                           "barge \"$T\"",
                           "pagerank \"missing$T\"",
                           "pagerank g.txt -o \"missing$T/out\"",
                           "mkdir d; printf '1 2\\n3\\n' > \"d/$T\"; pagerank d",
                           "(seq 50000 | sed 's/$/ 1/'; echo x 1) > \"$T\"; pagerank \"$T\" --top 1",
                           "barge info \"$T\" >&2"};
    for (const char *call : calls) {
        const std::string said =
            run(std::string("T=$'a\\e[31m\\rb'; printf 'from,to,kind\\n1,2,x\\n' > c.csv; ") + call).err;
        EXPECT_TRUE(Contains(said, "a\\x1b[31m\\x0db")) << call;
        EXPECT_EQ(said.find_first_of("\033\r"), std::string::npos) << call;
    }
}

TEST(Escape, KeepsTextAndIndentedLinesAndFitsItsRoom) {
    const auto escape = [](const std::string &text, size_t capacity = 64) {
        std::string escaped(capacity, '?');
        barge_escape(escaped.data(), capacity, {text.data(), text.size()});
        return escaped.substr(0, escaped.find('\0'));
    };
    EXPECT_EQ(escape("Zo\xc3\xab \\x1b \xc2\xa3\n  next"), "Zo\xc3\xab \\x1b \xc2\xa3\n  next");
    EXPECT_EQ(escape(std::string("a\nb\t\x7f\xc2\x9b\0", 8)), "a\\x0ab\\x09\\x7f\\xc2\\x9b\\x00");
    EXPECT_EQ(escape("ab\033c", 6), "ab");
}

} // namespace
