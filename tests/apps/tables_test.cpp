// The options that shape a table, as the commands take them, and the HTML report in a browser.
#include "support/command.h"

namespace {

class Tables : public CommandTest {
  protected:
    Tables() {
        run("printf 'source,target\\nash,box\\nash,fir\\nbox,fir\\nfir,ash\\noak,fir\\nfir,yew\\n' > e.csv\n"
            "printf 'id,title,age\\nash,The ash,3\\nbox,=box,\\n' > v.csv\n"
            "printf 'userId,movieId\\n1,1\\n1,3\\n2,1\\n2,2\\n3,2\\n' > r.csv");
    }

    void expect_output(const std::string &arguments, const std::string &table, const std::string &said = "") const {
        const Result result = run("$RUN " + arguments);
        EXPECT_EQ(result.out, table) << arguments << "\n" << result.err;
        EXPECT_TRUE(Contains(result.err, said));
    }
};

INSTANTIATE_TEST_SUITE_P(Ranks, Tables, testing::Values(1, 3));

TEST_P(Tables, OtherCommandsChooseRowsAndAddColumns) {
    run("printf 'box\\noak\\nyew\\nelm\\n' > o.txt");
    expect_output(
        "barge bfs e.csv --root oak --vertices v.csv --only o.txt --with position,in_degree --with title,age -o "
        "d.csv && cat d.csv",
        "vertex,depth,position,in_degree,title,age\noak,0,1,0,,\nyew,2,2,1,,\nbox,3,3,1,'=box,\n",
        "Skipped 1 unknown vertex of --only");
    expect_output("barge bfs r.csv --bipartite --root 3 --seed-side target --side source",
                  "vertex\tdepth\n1\t1\n2\t3\n3\t5\n");
}

// At damping 0.5 from oak: oak = 1/2 + yew/2, fir = (oak + box + ash/2)/2, ash = yew = fir/4, and box = ash/4. So fir
// is 8/27, oak 29/54, ash and yew 2/27, and box 1/54.
TEST_P(Tables, ExplainGivesSharesThatAddUpToTheScore) {
    const std::string ranking = "pagerank e.csv --seed oak --seed elm --unknown-seeds skip --damping 0.5 --digits 4 ";
    expect_output(ranking + "--explain oak", "from\tshare\n(teleports)\t0.5\n(dangling vertices)\t0.03704\n",
                  "Skipped 1 unknown seed");
    expect_output(ranking + "--explain fir --top 1", "from\tshare\noak\t0.2685\n(the rest)\t0.02778\n",
                  "which is 0.296296296");
}

TEST_P(Tables, MistakesAreRefused) {
    if (GetParam() > 1) GTEST_SKIP() << "the same on any number of ranks";
    const std::tuple<std::string, int, std::string> cases[] = {
        {"e.csv --exclude seeds", 2, "--exclude needs seeds"},
        {"e.csv --with title", 2, "there is no such file for \"title\""},
        {"e.csv --with position,,", 2, "names between commas"},
        {"e.csv --with position --with position", 2, "twice"},
        {"e.csv --vertices <(cat v.csv) --with title", 2, "cannot be a pipe"},
        {"e.csv --side target", 2, "need --bipartite"},
        {"e.csv --only r.csv", 3, "nor is any other in that file"},
        {"e.csv --only v.csv -o v.csv", 2, "v.csv"},
        {"e.csv --seed Ask", 3, "(did you mean \"ash\"?)"},
        {"e.csv --seed elm --unknown-seeds skip", 3, "none of the seeds"},
        {"e.csv --explain fir --iterations 3", 2, "does not go with"},
        {"e.csv --explain fur", 3, "(did you mean \"fir\"?)"},
        {"e.csv -o d/ --output-format html", 2, "one file"},
        {"r.csv --bipartite --explain 1", 2, "give --side"},
        {"r.csv --bipartite --seed 4", 3, "is not a source of the graph"}};
    for (const auto &[arguments, code, reason] : cases) expect_failure("pagerank --quiet " + arguments, code, reason);
}

// A script is added to the page, which sorts and searches as a reader would, and leaves what it sees in the title.
TEST_P(Tables, ABrowserShowsTheReportWithNamesAsText) {
    const Result written = run(R"sh(
        printf '%s\n' 'source,target' '</table><script>x=1</script>,<img src=x onerror=x=2>' 'b &amp; c,<img src=x onerror=x=2>' \
            '<img src=x onerror=x=2>,@rows@' > '<i>.csv'
        $RUN pagerank "$PWD/<i>.csv" --with in_degree --quiet -o report.html)sh");
    ASSERT_EQ(written.code, 0) << written.err;
    const std::string page = read_file(work + "/report.html");
    EXPECT_FALSE(Contains(page, "http:") || Contains(page, "https:") || Contains(page, work));
    EXPECT_TRUE(Contains(page, "<li>Read 3 directed edges among 4 named vertices"));
    EXPECT_TRUE(Contains(page, "\"inDegrees\":[1,2,0,0,],\"links\":[[1,0,],[2,1,],[3,1,],],"));
    if (GetParam() > 1) return;
    if (run("command -v chromium").code != 0) GTEST_SKIP() << "needs chromium";

    write_file(work + "/probed.html", page + R"js(<script>
        const all = selector => [...document.querySelectorAll(selector)];
        const names = () => all("tbody tr").filter(row => !row.hidden).map(row => row.cells[1].textContent).join("|");
        const seen = [typeof x, all("img, i").length, all("h1")[0].textContent, names()];
        all("thead th")[3].click();
        all("thead th")[3].click();
        seen.push(names());
        all("input")[0].value = "SCRIPT";
        all("input")[0].dispatchEvent(new Event("input"));
        seen.push(names(), all("section[hidden]").length, all("#distribution rect").length > 0,
                  all("#against circle").length, all("#links .link").length, all("#links text")[1].textContent);
        document.title = encodeURIComponent(seen.join("\n"));
        </script>)js");
    const Result shown = run(R"sh(HOME=$PWD timeout 60 chromium --headless --no-sandbox --disable-gpu --no-first-run \
        --disable-background-networking --disable-component-update --host-resolver-rules='MAP * ~NOTFOUND' \
        --user-data-dir=profile --dump-dom "file://$PWD/probed.html" |
        sed -n 's/^<title>\(.*\)<\/title>$/\1/p' | { read -r seen; printf '%b' "${seen//%/\\x}"; })sh");
    EXPECT_EQ(shown.out, "undefined\n0\n<i>.csv\n"
                         "@rows@|<img src=x onerror=x=2>|</table><script>x=1</script>|b &amp; c\n"
                         "<img src=x onerror=x=2>|@rows@|</table><script>x=1</script>|b &amp; c\n"
                         "</table><script>x=1</script>\n0\ntrue\n4\n3\n<img src=x onerror=x=2>")
        << shown.err;
}

} // namespace
