// Files as people publish them. Each gives the graph that was meant, or is refused with advice that leads to it.
#include "reading.h"

#include <deque>
#include <filesystem>
#include <sstream>

namespace {

// From "a>b a>c:2.5", where _ stands for a space.
Arcs arcs_of(const std::string &list) {
    Arcs arcs;
    std::istringstream words(list);
    for (std::string word; words >> word;) {
        std::replace(word.begin(), word.end(), '_', ' ');
        const size_t arrow = word.find('>'), colon = word.find(':');
        arcs.emplace_back(word.substr(0, arrow), word.substr(arrow + 1, colon - arrow - 1),
                          colon == std::string::npos ? 1 : std::stod(word.substr(colon + 1)));
    }
    return arcs;
}

class Meant : public Reading {
  protected:
    // The options that these flags of the command stand for.
    barge_read_options with(const std::string &flags) {
        barge_read_options options{};
        std::istringstream words(flags);
        const auto value = [&] {
            words >> values.emplace_back();
            return values.back().c_str();
        };
        for (std::string flag; words >> flag;) {
            if (flag == "--source") options.source = value();
            if (flag == "--target") options.target = value();
            if (flag == "--weight") options.weight = value();
            if (flag == "--header") options.header = BARGE_HEADER;
            if (flag == "--no-header") options.header = BARGE_NO_HEADER;
            if (flag == "--directed") options.direction = BARGE_DIRECTED;
            if (flag == "--ids") options.ids = BARGE_IDS_TEXT;
            if (flag == "matrix") options.format = BARGE_FORMAT_MATRIX;
            if (flag == "adjacency") options.format = BARGE_FORMAT_ADJACENCY;
            if (flag == "metis") options.format = BARGE_FORMAT_METIS;
            options.unweighted |= flag == "--unweighted";
            options.partial |= flag == "--partial";
        }
        return options;
    }

    std::string write_folder(const std::string &name, const std::vector<std::pair<std::string, std::string>> &parts) {
        for (const auto &[part, text] : parts) {
            const std::filesystem::path path = std::filesystem::path(name) / part;
            if (context.rank == 0) std::filesystem::create_directories((folder.path / path).parent_path());
            folder.write(path, text);
        }
        return folder.path + "/" + name;
    }

    std::deque<std::string> values;
};

constexpr const char *numbers = "1>2 1>3 2>3 3>1", *names = "a>b a>c b>c c>a", *weights = "1>2:4 1>3:9 2>3:2 3>1:1";

TEST_F(Meant, IsReadWithoutOptions) {
    const char *cases[][2] = {
        // Headers.
        {"id,follower_id,followee_id\n10,1,2\n20,1,3\n30,2,3\n40,3,1\n", numbers},
        {"when,receiver,sender\n2020-01-01,b,a\n2020-01-02,c,a\n2020-01-03,c,b\n2020-01-04,a,c\n", names},
        {"subject,predicate,object\na,x,b\na,x,c\nb,x,c\nc,x,a\n", names},
        {"parent,child\na,b\na,c\nb,c\nc,a\n", names},
        {"made|gone|Person1Id|Person2Id\n2012-01-01|2013-01-01|1|2\n2012-01-02|2013-01-02|2|3\n", "1>2 2>3"},
        {"hash,to_address,from_address\nx,b,a\ny,c,a\nz,c,b\nw,a,c\n", names},
        {":START_ID,role,:END_ID,weight:float\n1,x,2,4\n1,x,3,9\n2,x,3,2\n3,x,1,1\n", weights},
        {"Type,Source,Destination,Target\nLink,a,b,\nLink,a,c,_blank\nLink,b,c,\nLink,c,a,\n", names},
        {"caller,callee,start,end\n1,2,1,2\n1,3,1,3\n2,3,2,5\n3,1,3,3\n", numbers},
        {"gene,term,count1,count2\na,x,1,2\nb,y,2,1\n", "a>x b>y"},
        {"protein1,protein2,source\na,b,x\na,c,x\nb,c,y\nc,a,x\n", names},
        {"user_id,friend_id\n1,2\n1,3\n2,3\n3,1\n", numbers},
        {"vertex1 vertex2\nvertex2 vertex3\n", "vertex1>vertex2 vertex2>vertex3"},
        {"source,target\nsource,a\na,target\n", "source>a a>target"},
        {"# time source target edge_weight\n90 1 2 4\n91 1 3 9\n92 2 3 2\n93 3 1 1\n", weights},
        {"#node2\tnode1\nb\ta\nc\ta\nc\tb\na\tc\n", names},
        {"# source to target\n1 2 70\n1 3 80\n2 3 90\n3 1 60\n", numbers},
        // Row numbers.
        {"Unnamed: 0,i,j\n0,1,2\n1,1,3\n2,2,3\n3,3,1\n", numbers},
        {"index,p,q\n0,1,2\n1,1,3\n2,2,3\n3,3,1\n", numbers},
        {"index,neighbour,distance\n1,2,0.5\n2,3,0.25\n", "1>2 2>3"},
        {"\"p\" \"q\"\n\"1\" \"a\" \"b\"\n\"2\" \"a\" \"c\"\n\"3\" \"b\" \"c\"\n\"4\" \"c\" \"a\"\n", names},
        {"from\tto\tweight\n1\t1\t2\t4\n2\t1\t3\t9\n3\t2\t3\t2\n4\t3\t1\t1\n", weights},
        {"\"\",\"from\",\"to\",\"weight\"\n\"1\",1e+05,2,0.5\n\"2\",2,100001,3\n", "100000>2:0.5 2>100001:3"},
        {"0,1\na,b\na,c\nb,c\nc,a\n", names},
        // Ids.
        {"1,2.0\n1,3.0\n2,3.0\n3,1.0\n", numbers},
        {"1.000e+00 2.000e+00\n1.2345678E7 1.2e+07\n", "1>2 12345678>12000000"},
        {"1.0,1.10\n1.1,2.0\n2.0,1.0\n", "1.0>1.10 1.1>2.0 2.0>1.0"},
        {"from,to\nNA,ZA\nZA,2310009E13\n", "NA>ZA ZA>2310009E13"},
        {"\"from\",\"to\"\n\"NA\",\"ZA\"\n", "NA>ZA"},
        {"PAR1 THR\nTHR PAR1\n", "PAR1>THR THR>PAR1"},
        {"(0, 0)\t(0, 1)\n(0, 1)\t(0, 0)\n", "(0,_0)>(0,_1) (0,_1)>(0,_0)"},
        {"1,2,\"a \\\"b\\\" c\"\n2,3,d\n", "1>2 2>3"},
        // Declarations.
        {"# Directed, weighted\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", weights},
        {"# not weighted\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", numbers},
        {"# weighted: false\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", numbers},
        {"# Undirected graph\n# Nodes: 3 Edges: 4\n1 2\n2 3\n", "1>2 2>1 2>3 3>2"},
        {"p td 3 2\n1 2\n2 3\n", "1>2 2>1 2>3 3>2"},
        {"p col 3 4\ne 1 2\ne 2 3\n", "1>2 2>1 2>3 3>2"},
        // Matrices with names, and what only looks like a matrix or like counts.
        {";a;b;c\na;0;1;1\nb;0;0;1\nc;1;0;0\n", names},
        {"\"a\" \"b\" \"c\"\n\"c\" 1 0 0\n\"a\" 0 1 1\n\"b\" 0 0 1\n", names},
        {",1,2,3\n1,0,4,9\n2,0,0,2\n3,1,0,0\n", weights},
        {"a,b,c\n0,1,1\n0,0,1\n1,0,0\n", names},
        {"1 2 3\n2 3 1\n3 1 2\n", "1>2 2>3 3>1"},
        {"0 1\n1 0\n", "0>1 1>0"},
        {"4 3\n3 2\n2 1\n1 0\n", "4>3 3>2 2>1 1>0"},
        {"4 3\n4 2\n4 1\n4 0\n", "4>3 4>2 4>1 4>0"}};
    for (const auto &[text, arcs] : cases) EXPECT_TRUE(ReadsAs("g", text, arcs_of(arcs))) << text;
}

TEST_F(Meant, FollowsFromTheAdviceOfEachRefusal) {
    const struct {
        const char *text, *cause, *flags, *arcs;
    } cases[] = {
        {"a pp b\na pp c\nb pp c\nc pp a\n", "column 2 holds a relation", "--source 1 --target 3", names},
        {"a -> x\nb -> y\n", "column 2 holds a relation", "--source 1 --target 3", "a>x b>y"},
        {"a treats b\na causes c\nb treats c\nc masks a\n", "look more like", "--source 1 --target 3", names},
        {"edge 1 2\nedge 1 3\nedge 2 3\nedge 3 1\n", "column 1 holds a relation", "--source 2 --target 3", numbers},
        {"1385310000 1 2\n1385310000 1 3\n1385330000 2 3\n1385340000 3 1\n", "look more like", "--source 2 --target 3",
         numbers},
        {"2020-01-01,2021-01-01,a,b\n2020-01-02,2021-01-02,b,c\n", "look more like", "--source 3 --target 4",
         "a>b b>c"},
        {"a 0.5 b\na 1.5 c\nb 0.25 c\nc 0.75 a\n", "look more like", "--source 1 --target 3", names},
        {"userId,movieId,rating\n1,2,4\n1,3,4\n2,3,5\n3,1,3\n", "bipartite", "--source 1 --target 2", numbers},
        {":START_ID(User),:END_ID(Item)\n1,2\n1,3\n2,3\n3,1\n", "bipartite", "--source 1 --target 2", numbers},
        {"% bip unweighted\n1 2\n1 3\n2 3\n3 1\n", "bipartite", "--source 1 --target 2", numbers},
        {"k,l,start_id,end_id,start_name,end_name\n2020-01-01,x,1,2,a,b\n2020-01-02,x,2,3,b,c\n", "two pairs",
         "--source 3 --target 4", "1>2 2>3"},
        {"id,label,size\n1,a,70\n2,b,80\n3,c,90\n", "describe vertices", "--source 1 --target 2", "1>a 2>b 3>c"},
        {"1 0.5\n2 0.25\n3 0.125\n", "describe vertices", "--source 1 --target 2", "1>0.5 2>0.25 3>0.125"},
        {"0 1 1\n0 0 1\n1 0 0\n", "a matrix", "--format matrix", "0>1 0>2 1>2 2>0"},
        {"0,2.5,0,0\n0,0,1e-3,0\n\n0,0,0,0\n7,0,0,0\n", "a matrix", "--format matrix", "0>1:2.5 1>2:0.001 3>0:7"},
        {"a;b;c\nb;c\nc;a\n", "lists of neighbours", "--format adjacency", names},
        {"1,2,3\n2,3,\n3,1,\n4,,\n", "lists of neighbours", "--format adjacency", numbers},
        {"a\tb,c\nb\tc\nc\ta\n", "lists of neighbours", "--format adjacency", names},
        {"1 2, 3\n2 3\n3 1\n", "", "--format adjacency", numbers},
        {"1: 2\n2: 3\n", "lists of neighbours", "--format adjacency", "1>2 2>3"},
        {"a b c\nb c a\nc a b\n", "lists of neighbours", "--format adjacency", "a>b a>c b>c b>a c>a c>b"},
        {"1:2,3\n2:3,1\n", "lists of neighbours", "--format adjacency", "1>2 1>3 2>3 2>1"},
        {"a -> b c\nb -> c\nc -> a\n", "lists of neighbours", "--format adjacency", names},
        {"source,target\n1,\"2;3\"\n2,3\n3,1\n", "lists of neighbours", "--format adjacency --header", numbers},
        {"a,\"b,c\"\nb,c\nc,a\n", "lists of neighbours", "--format adjacency", names},
        {"e 1 2\ne 1 3\ne 2 3\ne 3 1\n", "column 1 holds a relation", "--source 2 --target 3", numbers},
        {"2001 1 2\n2001 1 3\n2004 2 3\n2002 3 1\n", "look more like", "--source 2 --target 3", numbers},
        {"3\n0 1 1\n0 0 1\n1 0 0\n", "counts", "--format matrix", "0>1 0>2 1>2 2>0"},
        {"3 2\n1 2\n2 1\n2 3\n3 2\n", "counts", "--header", "1>2 2>1 2>3 3>2"},
        {"3 nodes 4 edges\n1 2\n1 3\n2 3\n3 1\n", "counts", "--header", numbers},
        {"3 4\n1 2\n1 3\n2 3\n3 1\n", "counts", "--header", numbers},
        {"3 4\n1 2\n1 3\n2 3\n3 1\n", "counts", "--no-header", "3>4 1>2 1>3 2>3 3>1"},
        {"3\n4\n1 2\n1 3\n2 3\n3 1\n", "counts", "--header", numbers},
        {"# weighted\n3 4\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", "counts", "--header", weights},
        {"3 3 4\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", "counts", "--header", numbers},
        {"3 2\n2\n1 3\n2\n", "METIS", "--format metis", "1>2 2>1 2>3 3>2"},
        {"3 3\n2 3\n1 3\n1 2\n", "counts", "--format metis", "1>2 2>1 2>3 3>2 1>3 3>1"},
        {"1 2\n1 3 x y\n2 3\n3 1 z\n", "found 4 columns", "--source 1 --target 2", numbers},
        {"1,2\n2,NA\n", "g:2: NA stands for a missing value", "--ids text", "1>2 2>NA"},
        {"\"from\",\"to\"\n\"a\",\"b\"\n\"b\",NULL\n", "g:3: NULL stands for", "--ids text", "a>b b>NULL"},
        {"from,to\na,b\nb,\\N\n", "g:3: \\N stands for", "--ids text", "a>b b>\\N"},
        {"1,2\n#N/A,2\n", "g:2: #N/A stands for", "--ids text", "1>2 #N/A>2"},
        {"1,2\n2,1.23457E+11\n", "1.23457E+11 has been rounded", "--ids text", "1>2 2>1.23457E+11"},
        {"(1,2)\n(1,3)\n", "tuple", "--ids text", "(1>2) (1>3)"},
        {"# 3 nodes, 1,000 edges\n1 2\n1 3\n2 3\n3 1\n", "declares 1000 edges", "--partial", numbers},
        {"p sp 3 9\na 1 2 5\n", "cut short", "--partial", "1>2"},
        {"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n2 1 1.5\n", "negative", "--unweighted",
         "1>2 2>1"}};
    for (const auto &[text, cause, flags, arcs] : cases) {
        EXPECT_TRUE(IsRefused("g", text, cause)) << text;
        const std::string advice = std::string(cause).rfind("found", 0) == 0 ? "--source and --target" : flags;
        EXPECT_TRUE(Contains(context.message(), advice));
        EXPECT_TRUE(ReadsAs("g", text, arcs_of(arcs), with(flags))) << text;
    }
    EXPECT_TRUE(IsRefused("g.graph", "3 4\n2 3\n3\n1\n", "give --directed"));
    EXPECT_TRUE(ReadsAs("g.graph", "3 4\n2 3\n3\n1\n", arcs_of(numbers), with("--directed")));
}

TEST_F(Meant, AClockThatRunsThroughTheIdsIsNoEnd) {
    std::string text;
    for (unsigned row = 0; row < 600; row++) {
        const unsigned first = row * 7 % 50, second = (first + 1 + row * row % 47) % 50;
        text += std::to_string(140 + row / 6 * 20) + " " + std::to_string(1100 + first) + " " +
                std::to_string(1100 + second) + "\n";
    }
    EXPECT_TRUE(IsRefused("g", text, "give --source 2 --target 3"));
}

TEST_F(Meant, FollowsFromRewritingTheFileAsAdvised) {
    const char *cases[][4] = {
        {"Al Bo Cy Di {}\nCy Di Al Bo {}\n", "with a tab", "Al Bo\tCy Di\t{}\nCy Di\tAl Bo\t{}\n",
         "Al_Bo>Cy_Di Cy_Di>Al_Bo"},
        {"Al Bo Cy Di\nCy Di Al Bo\n", "with a tab", "Al Bo\tCy Di\nCy Di\tAl Bo\n", "Al_Bo>Cy_Di Cy_Di>Al_Bo"},
        {"a pp b c\nb pp c\n", "a row for each edge", "a b\na c\nb c\n", "a>b a>c b>c"},
        {"1\t[2, 3]\n2\t[3]\n", "two ids with a tab", "1\t2\n1\t3\n2\t3\n", "1>2 1>3 2>3"},
        {"1\t2,4\t3,9\n2\t3,2\n", "source, target and weight", "source target weight\n1 2 4\n1 3 9\n", "1>2:4 1>3:9"},
        {"src,dst\n\"a\\\"b\",c\n", "quotes doubled", "src,dst\n\"a\"\"b\",c\n", "a\"b>c"},
        {"src,dst,t\n1,2,\"7\\\"\"\n2,3,\"x\"\n", "quotes doubled", "src,dst,t\n1,2,\"7\"\"\"\n2,3,\"x\"\n", "1>2 2>3"},
        {" src | dst\n-----+-----\n 1 | 2\n(1 row)\n", "remove the line", " src | dst\n 1 | 2\n", "1>2"},
        {"1 1 2 3 1 1 2 3\n2 3 3 1 2 3 3 1\n", "transpose", "1 2\n1 3\n2 3\n3 1\n", numbers}};
    for (const auto &[text, advice, rewritten, arcs] : cases) {
        EXPECT_TRUE(IsRefused("g", text, advice)) << text;
        EXPECT_TRUE(ReadsAs("g", rewritten, arcs_of(arcs))) << rewritten;
    }
}

TEST_F(Meant, ARefusalShowsTheRowsAndTheSummaryTheFirstEdge) {
    EXPECT_TRUE(IsRefused("g", "# x\na pp b\nb pp \x1b\n",
                          "\n  line 2:  1 \"a\"  2 \"pp\"  3 \"b\"\n  line 3:  1 \"b\"  2 \"pp\"  3 \"\\x1b\""));
    const char *where[] = {"kind=link"};
    barge_read_options options{};
    options.where = where;
    options.where_count = 1;
    options.reverse = true;
    std::string text = "kind,from,to,weight\n";
    for (int row = 0; row < 50000; row++) text += "image,x,y,1\n";
    EXPECT_TRUE(ReadsAs("g", text + "link,box,ash,3\nlink,a,b,1\n", arcs_of("ash>box:3 b>a"), options));
    EXPECT_STREQ(report.first_edge, "\"ash\" -> \"box\", weight 3");
}

TEST_F(Meant, NamesInAdjacencyListsKeepTheirCommasAndSpaces) {
    const char *cases[][2] = {{"Li, A\tNg, B\nNg, B\tLi, A\n", "Li,_A>Ng,_B Ng,_B>Li,_A"},
                              {"0,0 0,1 1,0\n0,1 0,0\n", "0,0>0,1 0,0>1,0 0,1>0,0"},
                              {"1\tNew York\tRome\n", "1>New_York 1>Rome"},
                              {"Al Bo;Cy Di;Ed\nEd;Al Bo\n", "Al_Bo>Cy_Di Al_Bo>Ed Ed>Al_Bo"},
                              {"a b,c d\n", "a>b,c a>d"}};
    for (const auto &[text, arcs] : cases) EXPECT_TRUE(ReadsAs("g.adjlist", text, arcs_of(arcs))) << text;
}

TEST_F(Meant, ACommentIsTheHeaderIfTheFlagsSaySo) {
    EXPECT_TRUE(ReadsAs("g", "#p q score\n1 2 4\n1 3 9\n2 3 2\n3 1 1\n", arcs_of(weights), with("--weight score")));
    EXPECT_TRUE(ReadsAs("g", "# payer payee\na b\na c\nb c\nc a\n", arcs_of(names), with("--header")));
    EXPECT_TRUE(ReadsAs("g", "# made today\npayer payee\na b\na c\nb c\nc a\n", arcs_of(names), with("--header")));
}

// The sample misses the one row that tells.
TEST_F(Meant, ALateRowOverturnsAGuess) {
    for (const bool of_header : {false, true}) {
        Arcs arcs = {of_header ? Arc{"BRCA1", "BRCA2", 1} : Arc{"1.0", "2.0", 1}};
        for (int row = 0; row < 40000; row++)
            arcs.emplace_back((of_header ? "g" : "") + std::to_string(row),
                              std::to_string(row % 999) + (of_header ? "g" : ".0"), 1);
        std::get<1>(arcs[20500]) = of_header ? "BRCA2" : "2.1";
        std::string text;
        for (const auto &[source, target, weight] : arcs) text.append(source).append(" ").append(target).append("\n");
        EXPECT_TRUE(ReadsAs("g", text, arcs));
    }
}

TEST_F(Meant, LargeFilesAreSampledAcross) {
    std::string timed, counted, matrix;
    Arcs arcs, cells;
    for (const barge_edge &edge : uniform_edges(2000, 40000, 1)) {
        const std::string ends =
            std::to_string(edge.source * 40009 % 1000003) + " " + std::to_string(edge.target * 40009 % 1000003);
        timed += std::to_string(1500000000 + arcs.size()) + " " + ends + "\n";
        counted +=
            std::to_string(arcs.size()) + " " + std::to_string(edge.source) + " " + std::to_string(edge.target) + "\n";
        arcs.emplace_back(std::to_string(edge.source), std::to_string(edge.target), 1);
    }
    EXPECT_TRUE(IsRefused("g", timed, "--source 2 --target 3"));
    EXPECT_TRUE(IsRefused("g", counted, "--source 2 --target 3"));
    EXPECT_TRUE(ReadsAs("g", counted, arcs, with("--source 2 --target 3")));

    const size_t size = 600;
    std::string header, labelled;
    for (size_t row = 0; row < size; row++) {
        std::string line;
        for (size_t column = 0; column < size; column++) {
            const size_t weight = (row * 7 + column * column) % 23 == 0 ? 1 + row % 5 : 0;
            line += (column ? "," : "") + std::to_string(weight);
            if (weight) cells.emplace_back(std::to_string(row), std::to_string(column), weight);
        }
        matrix += line + (row % 100 ? "\n" : "\n\n");
        header += "," + std::to_string(row);
        labelled += std::to_string(row) + "," + line + "\n";
    }
    EXPECT_TRUE(IsRefused("g", matrix, "--format matrix"));
    EXPECT_TRUE(ReadsAs("g", matrix, cells, with("--format matrix")));
    EXPECT_TRUE(ReadsAs("g", header + "\n" + labelled, cells));
    EXPECT_EQ(summary.vertices, size);
    EXPECT_TRUE(IsRefused("g", matrix.substr(matrix.find('\n')), "599 by 600", with("--format matrix")));
}

TEST_F(Meant, PartsMustAgree) {
    const Arcs arcs = arcs_of(numbers);
    const std::string edges = "1,2\n1,3\n2,3\n3,1\n";
    EXPECT_TRUE(
        PathReadsAs(write_folder("a", {{"_day=1/p0", edges}, {"_day=1/p1._COPYING_", "7"}, {"_log/p", "7"}}), arcs));
    EXPECT_TRUE(PathReadsAs(write_folder("b", {{"p0", "src,dst\n1,2\n1,3\n"}, {"p1", "to,from\n3,2\n1,3\n"}}), arcs));
    EXPECT_TRUE(PathReadsAs(write_folder("c", {{"p0", "# Edges: 4\n1 2\n"}, {"p1", "1 3\n2 3\n3 1\n"}}), arcs));
    const std::string cases[][4] = {
        {"source,target\n" + edges, "nodes.csv", "id,label\n1,ash\n2,box\n", "header differs"},
        {"source,target\na,b\n", "nodes.csv", "id,label\na,Ash\nb,Box\n", "header differs"},
        {edges, "nodes.csv", "1,ash\n2,box\n", "another kind"},
        {edges, "more.csv", "7,1,2\n", "another number of columns"},
        {"a b\nb a\n", "README.md", "Some notes\n", "documentation"},
        {"# Edges: 5\n" + edges, "more.csv", "# Edges: 1\n1,2\n", "declares 6 edges"}};
    int number = 0;
    for (const auto &[first, name, second, cause] : cases) {
        EXPECT_FALSE(
            PathReadsAs(write_folder("d" + std::to_string(number++), {{"edges.csv", first}, {name, second}}), {}));
        EXPECT_TRUE(Contains(context.message(), cause));
        EXPECT_TRUE(Contains(context.message(), first[0] == '#' ? "edges.csv" : name));
    }
}

TEST_F(Meant, KonectDeclaresVerticesAndMultiplicities) {
    const std::string text = "% asym positive\n% 2 5 5\n1 2 3\n2 3 4\n";
    EXPECT_TRUE(ReadsAs("g", text, arcs_of("1>2:3 2>3:4")));
    EXPECT_EQ(summary.vertices, 5U);
    barge_read_options for_paths{};
    for_paths.lengths = true;
    EXPECT_TRUE(ReadsAs("g", text, arcs_of("1>2 2>3"), for_paths));
    EXPECT_TRUE(ReadsAs("g", "% asym posweighted\n1 2 3\n", arcs_of("1>2:3"), for_paths));
}

TEST_F(Meant, DeclaredVerticesCostNothingBeforeARefusal) {
    barge_context_options limits{};
    limits.may_allocate = [](size_t, void *count) { return ++*static_cast<size_t *>(count) < 100; };
    size_t allocations = 0;
    limits.user = &allocations;
    barge_context *alone = nullptr;
    ASSERT_OK(barge_context_create(MPI_COMM_NULL, &limits, &alone, nullptr));
    const std::string path = folder.write("g.graph", "20000000 7\n2\n1\n");
    const char *paths[] = {path.c_str()};
    barge_graph *graph = nullptr;
    EXPECT_EQ(barge_graph_read(alone, paths, 1, nullptr, &graph, nullptr), BARGE_ERROR_INPUT);
    EXPECT_LT(allocations, 100U);
    barge_context_destroy(alone);
}

TEST_F(Meant, VertexFilesGoByTheSameRules) {
    const char *cases[][3] = {{"1.0,2.0\n", "id\n1\n2\n3.0\n", "1>2"},
                              {"1,2\n", "Label,Id\nash,1\nelm,3\n", "1>2"},
                              {"1,2\n", "name,id\nash,1\nelm,3\n", "1>2"},
                              {"1,2\n", "Unnamed: 0,x\n0,1\n1,3\n", "1>2"},
                              {"from,to\na,b\n", "name,id\na,1\nc,3\n", "a>b"},
                              {"from,to\na,b\n", "\"\",\"x\"\n\"1\",\"a\"\n\"2\",\"c\"\n", "a>b"},
                              {"from,to\na,b\n", "\"x\"\n\"1\" \"a\"\n\"2\" \"c\"\n", "a>b"},
                              {"from,to\na,b\n", "0\na\nc\n", "a>b"},
                              {"1.0,2.0\n", "id\n1.0\n2.1\n", "1.0>2.0"}};
    for (const auto &[edges, vertices, arcs] : cases) {
        const std::string path = folder.write("v", vertices);
        barge_read_options options{};
        options.vertices = path.c_str();
        EXPECT_TRUE(ReadsAs("g", edges, arcs_of(arcs), options)) << vertices;
        EXPECT_EQ(summary.vertices, 3U) << vertices;
    }
}

TEST_F(Meant, ALabelOfSeveralVerticesFindsNone) {
    const std::string edges = folder.write("g", "1 2\n2 3\n"),
                      vertices = folder.write("v", "id,label\n1,Home\n2,Home\n3,Shop\n");
    const char *paths[] = {edges.c_str()};
    barge_read_options options{};
    options.vertices = vertices.c_str();
    options.label = "label";
    barge_graph *read = nullptr;
    ASSERT_OK(barge_graph_read(context, paths, 1, &options, &read, nullptr));
    const Graph graph(read, barge_graph_destroy);
    const barge_text texts[] = {{"Shop", 4}, {"3", 1}, {"Home", 4}};
    barge_address found[3];
    ASSERT_OK(barge_graph_find(read, texts, 2, found));
    EXPECT_EQ(std::make_pair(found[0].rank, found[0].slot), std::make_pair(found[1].rank, found[1].slot));
    EXPECT_EQ(barge_graph_find(read, texts, 3, found), BARGE_ERROR_INPUT);
    EXPECT_TRUE(Contains(context.message(), "\"Home\" is the label of several"));
}

TEST_F(Meant, SeedFilesGoByTheSameRules) {
    const std::string edges = folder.write("g", "4 5\n5 6\n");
    const char *paths[] = {edges.c_str()};
    barge_graph *read = nullptr;
    ASSERT_OK(barge_graph_read(context, paths, 1, nullptr, &read, nullptr));
    const Graph graph(read, barge_graph_destroy);
    std::vector<double> seeds;
    const auto read_seeds = [&](const char *text) {
        seeds.assign(barge_graph_slots(read), 0);
        return barge_values_read(read, folder.write("s", text).c_str(), BARGE_VERTEX_WEIGHTS, seeds.data(), nullptr);
    };
    for (const char *text : {"weight,vertex\n1,4\n2.5,5\n", "\"\",\"x\",\"y\"\n\"1\",4,1\n\"2\",5,2.5\n",
                             ",0\n4,1\n5,2.5\n", "# weight node\n1 4.0\n2.5 5.0\n", "4\n5 2.5\n"}) {
        ASSERT_OK(read_seeds(text)) << text;
        for (size_t slot = 0; slot < seeds.size(); slot++)
            EXPECT_EQ(seeds[slot], std::vector({1.0, 2.5, 0.0})[barge_graph_ids(read)[slot] - 4]) << text;
    }
    EXPECT_EQ(read_seeds("vertex,weight\n4,\n5,0.2\n"), BARGE_ERROR_INPUT);
    EXPECT_TRUE(Contains(context.message(), "s:2: the weight \"\" is empty"));
}

} // namespace
