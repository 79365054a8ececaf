// Reading for a question: filters, restriction to declared vertices, and two-sided files; and the tables that answer
// it.
#include "read/read.h"
#include "reading.h"

#include <barge/frame.h>
#include <barge/scores.h>

namespace {

class Questions : public Reading {
  protected:
    static barge_read_options where(const std::vector<const char *> &conditions) {
        barge_read_options options{};
        options.where = conditions.data();
        options.where_count = conditions.size();
        return options;
    }

    // The table of a graph with `columns`, of which one without values gets the out-degrees.
    std::string table_of(barge_graph *graph, std::vector<barge_column> columns = {{"out", BARGE_COLUMN_UINT32}},
                         barge_scores_options options = {}, const std::string &name = "t.csv") const {
        if (!graph) return context.message();
        if (!columns[0].values) columns[0].values = barge_graph_out_degrees(graph);
        const std::string path = folder.path + "/" + name;
        if (barge_table_save(path.c_str(), graph, columns.data(), columns.size(), &options) != BARGE_OK)
            return context.message();
        std::string table = read_file(path);
        EXPECT_OK(barge_agree(context, "table_of"));
        return table;
    }

    std::string degrees(const std::string &text, const barge_read_options &options) const {
        return table_of(read_graph(context, folder.write("g", text), options).get());
    }
};

TEST_F(Questions, WhereComparesNumbersBytesAndBeginnings) {
    const std::string rows = "source,target,n,day,kind\n"
                             "a,b,5,2020-03-01,link\nb,c,-2.5,2021-01-10,linked\nc,d,10,2021-06-01,redirect\n"
                             "d,e,1700000000000000001,2022-02-02,image\ne,f,,2019-12-31,a=b\n";
    const std::pair<std::vector<const char *>, std::string> cases[] = {{{"kind=link"}, "a"},
                                                                       {{"kind=a=b"}, "e"},
                                                                       {{"kind=link", "5=redirect"}, "ac"},
                                                                       {{"kind=link", "kind=redirect", "n=10"}, "c"},
                                                                       {{"kind!=link", "kind!=image"}, "bce"},
                                                                       {{"kind^=link"}, "ab"},
                                                                       {{"day>=2021-01-10", "day<2022-02-02"}, "bc"},
                                                                       {{"n>5", "n!="}, "cd"},
                                                                       {{"n!=", "n >= 5.0"}, "acd"},
                                                                       {{"n!=", "n<=-2.5"}, "b"},
                                                                       {{"n!=", "n<1e1"}, "ab"},
                                                                       {{"n!=", "n>1700000000000000000"}, "d"}};
    for (const auto &[conditions, sources] : cases) {
        Arcs arcs;
        for (const char source : sources)
            arcs.emplace_back(std::string(1, source), std::string(1, static_cast<char>(source + 1)), 1);
        EXPECT_TRUE(ReadsAs("g.csv", rows, arcs, where(conditions))) << conditions.back();
        EXPECT_EQ(report.filtered_rows, 5 - sources.size());
    }
    // The cases above follow this advice.
    EXPECT_TRUE(IsRefused("g.csv", rows, "g.csv:6: \"\" in column n", where({"n>5"})));
    EXPECT_TRUE(Contains(context.message(), "add --where 'n!='"));
    EXPECT_TRUE(Contains(degrees(rows, where({"n>1,000"})), "without a comma"));
    EXPECT_TRUE(Contains(degrees(rows, where({"n"})), "needs COLUMN=VALUE"));
}

TEST_F(Questions, RestrictKeepsTheEdgesBetweenDeclaredVertices) {
    barge_read_options options{};
    options.only_declared = true;
    EXPECT_TRUE(Contains(degrees("1 2\n", options), "needs those"));
    const std::string declared = folder.write("v.csv", "id,title\n1,one\n2,two\n3,three\n9,nine\n");
    options.vertices = declared.c_str();
    const std::string rows = "source,target,weight\n1,2,5\n2,4,1\n4,3,1\n3,1,2\n4,5,1\n2,2,7\n";
    EXPECT_TRUE(ReadsAs("g.csv", rows, {{"1", "2", 5}, {"3", "1", 2}, {"2", "2", 7}}, options));
    EXPECT_EQ(report.filtered_rows, 3U);
    options.label = "title";
    options.direction = BARGE_UNDIRECTED;
    EXPECT_EQ(degrees(rows + "x,1,1\n", options), "vertex,out\none,2\ntwo,2\nthree,1\nnine,0\n");
    EXPECT_TRUE(Contains(degrees("4 5\n5 6\n", options), "--restrict leaves no edge"));
}

TEST_F(Questions, TwoSidedFilesAreReadAsTheirRefusalAdvises) {
    barge_read_options options{};
    options.bipartite = true;
    const std::string meant = "vertex,side,out\n1,source,2\n3,target,2\n1,target,1\n2,source,1\n";
    const std::pair<std::string, std::string> files[] = {
        {"userId,movieId,rating\n1,1,4\n1,3,4\n2,3,5\n", ""},
        {"rating,user_id,item_id\n4,1,1\n4,1,3\n5,2,3\n", ""},
        {":START_ID(User),:END_ID(Item),:TYPE\n1,1,BUYS\n1,3,BUYS\n2,3,BUYS\n", ""},
        {"% bip unweighted\n1 1\n1 3\n2 3\n", ""},
        {"% bip unweighted\n% 3 2 3\n1 1\n1 3\n2 3\n", "2,target,0\n"},
        {"%%MatrixMarket matrix coordinate pattern general\n2 3 3\n1 1\n1 3\n2 3\n", "2,target,0\n"}};
    for (const auto &[text, without_edges] : files) {
        EXPECT_TRUE(IsRefused("g", text, "give --bipartite")) << text;
        EXPECT_EQ(degrees(text, options), meant + without_edges) << text;
    }
    EXPECT_TRUE(IsRefused("g.graph", "2 1\n2\n1\n", "leave out --bipartite", options));
    EXPECT_TRUE(
        IsRefused("g", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n", "symmetric", options));

    const std::string names = "source,target\na,a\na,b\n";
    options.direction = BARGE_DIRECTED;
    EXPECT_EQ(degrees(names, options), "vertex,side,out\na,source,2\na,target,0\nb,target,0\n");
    options.reverse = true;
    EXPECT_EQ(degrees(names, options), "vertex,side,out\na,target,1\nb,target,1\na,source,0\n");
}

TEST_F(Questions, DeclaredVerticesAreOnOneSide) {
    const std::string rows = "userId,movieId\n1,1\n1,3\n2,3\n4,2\n";
    const std::string movies = folder.write("m.csv", "movieId,title\n1,Up\n3,Heat\n7,Her\n");
    barge_read_options options{};
    options.bipartite = true;
    options.vertices = movies.c_str();
    options.label = "title";
    options.only_declared = true;
    options.vertices_side = BARGE_SOURCE_SIDE; // the header knows better
    const std::string meant = "vertex,side,out\n1,source,2\nHeat,target,2\nUp,target,1\n2,source,1\nHer,target,0\n";
    EXPECT_EQ(degrees(rows, options), meant);
    folder.write("m.csv", "id,title\n1,Up\n3,Heat\n7,Her\n");
    options.vertices_side = BARGE_BOTH_SIDES;
    EXPECT_TRUE(Contains(degrees(rows, options), "give --side"));
    options.vertices_side = BARGE_TARGET_SIDE;
    EXPECT_EQ(degrees(rows, options), meant);
}

TEST_F(Questions, FramesTakeTheSameOptions) {
    const int32_t users[] = {1, 1, 2, 2, 3}, items[] = {1, 3, 3, 4, 4}, stars[] = {5, 4, 4, 5, 1},
                  stocked[] = {3, 4, 8};
    const barge_array columns[] = {{"user_id", BARGE_ARRAY_INT32, users},
                                   {"item_id", BARGE_ARRAY_INT32, items},
                                   {"stars", BARGE_ARRAY_INT32, stars}};
    const barge_array stock = {"id", BARGE_ARRAY_INT32, stocked};
    const barge_dataframe edges = {nullptr, columns, 3, context.is_last() ? 5U : 0U};
    const barge_dataframe vertices = {nullptr, &stock, 1, context.rank == 0 ? 3U : 0U};
    const std::vector<const char *> conditions = {"stars>=4"};
    barge_read_options options = where(conditions);
    options.bipartite = options.only_declared = true;
    options.vertices_side = BARGE_TARGET_SIDE;
    barge_graph *graph = nullptr;
    ASSERT_OK(barge_graph_from_frame(context, &edges, &vertices, &options, &graph, nullptr, &report));
    const Graph owned(graph, barge_graph_destroy);
    EXPECT_EQ(table_of(graph), "vertex,side,out\n2,source,2\n3,target,2\n1,source,1\n4,target,1\n8,target,0\n");
    EXPECT_EQ(report.filtered_rows, 2U);

    // A vertex that is a value needs its side too.
    barge_scores_options of_targets{};
    of_targets.side = BARGE_TARGET_SIDE;
    of_targets.top = 1;
    EXPECT_EQ(table_of(graph, {{"self", BARGE_COLUMN_VERTEX, barge_graph_ids(graph)}}, of_targets),
              "vertex,self,self_side\n8,8,target\n");
}

TEST_F(Questions, TablesLeaveOutRowsAndNumberTheRest) {
    const Graph graph = read_graph(context, folder.write("g", "a b\na c\nb c\nb d\nb e\nc a\nd a\ne f\nf g\nf h\n"));
    ASSERT_TRUE(graph) << context.message();
    const uint32_t slots = barge_graph_slots(graph.get());
    const std::vector<barge_column> columns = {{"out", BARGE_COLUMN_UINT32},
                                               {"position", BARGE_COLUMN_POSITION},
                                               {"percentile", BARGE_COLUMN_PERCENTILE},
                                               {"again", BARGE_COLUMN_TEXT, barge_graph_names(graph.get())}};
    const auto shown = std::make_unique<bool[]>(slots + 1);
    barge_scores_options options{};
    options.shown = shown.get();
    search_tally tally{};
    const std::string only = folder.write("only", "vertex\na\nb\nc\nd\nf\ng\nzz\n");
    ASSERT_OK(barge_list_read(graph.get(), only.c_str(), {BARGE_BOTH_SIDES, true}, shown.get(), &tally));
    EXPECT_EQ(tally.unknown, 1U);
    std::vector<double> seeds(slots);
    const std::string seed_file = folder.write("seeds", "vertex\na\n");
    ASSERT_OK(barge_weights_read(graph.get(), seed_file.c_str(), {}, seeds.data(), &tally));

    const std::string header = "vertex,out,position,percentile,again\n";
    ASSERT_OK(barge_hide_seeds(graph.get(), seeds.data(), false, shown.get()));
    EXPECT_EQ(table_of(graph.get(), columns, options),
              header + "b,3,1,100,b\nf,2,2,87.5,f\nc,1,3,62.5,c\nd,1,4,62.5,d\ng,0,5,25,g\n");
    ASSERT_OK(barge_hide_seeds(graph.get(), seeds.data(), true, shown.get()));
    options.by_vertex = true;
    options.top = 2;
    EXPECT_EQ(table_of(graph.get(), columns, options), header + "d,1,2,62.5,d\nf,2,1,87.5,f\n");
    EXPECT_TRUE(
        Contains(table_of(graph.get(), {columns[0], columns[1], columns[1]}), "two columns are named \"position\""));
}

TEST_F(Questions, AnUnknownSeedIsRefusedWithItsLineAndTheNearestName) {
    const Graph graph =
        read_graph(context, folder.write("g", "source,target\nJazz,Piano\nPiano,Pianola\nJazzy,Blues\n"));
    ASSERT_TRUE(graph) << context.message();
    std::vector<double> weights(barge_graph_slots(graph.get()));
    const std::pair<std::string, std::string> cases[] = {{"jazz", " (did you mean \"Jazz\"?)"},
                                                         {"Paino", " (did you mean \"Piano\"?)"},
                                                         {"Pianolas", " (did you mean \"Pianola\"?)"},
                                                         {"Xylophone", ";"}};
    for (const auto &[seed, ending] : cases) {
        const std::string path = folder.write("s.csv", "vertex\nBlues\n" + seed + "\nother\n");
        search_tally tally{};
        EXPECT_EQ(barge_weights_read(graph.get(), path.c_str(), {}, weights.data(), &tally), BARGE_ERROR_INPUT);
        EXPECT_TRUE(
            Contains(context.message(), ("s.csv:3: \"" + seed + "\" is not a vertex of the graph").append(ending)));
        ASSERT_OK(barge_weights_read(graph.get(), path.c_str(), {BARGE_SOURCE_SIDE, true}, weights.data(), &tally));
        EXPECT_EQ(std::pair(tally.known, tally.unknown), std::pair(uint64_t{1}, uint64_t{2}));
    }
}

TEST_F(Questions, AReportStaysUnderTwoMegabytesAndSaysWhatItLeftOut) {
    std::string rows = "source,target\n";
    for (int i = 0; i < 1500; i++) rows += std::to_string(i) + std::string(400, '<') + ",hub\n";
    const Graph graph = read_graph(context, folder.write("g.csv", rows));
    barge_scores_options options{};
    options.top = 1000000;
    options.title = "<b>";
    const std::string page = table_of(graph.get(), {{"out", BARGE_COLUMN_UINT32}}, options, "r.html");
    EXPECT_LT(page.size(), 2000000U);
    size_t written = 0;
    for (size_t at = page.find("<tr><td>"); at != std::string::npos; at = page.find("<tr><td>", at + 1)) written++;
    EXPECT_GT(written, 1000U);
    EXPECT_NE(page.find("The first " + std::to_string(written) + " of 1501 rows."), std::string::npos);
    EXPECT_EQ(page.find("<<"), std::string::npos);
    EXPECT_EQ(page.find("<b>"), std::string::npos);
}

} // namespace
