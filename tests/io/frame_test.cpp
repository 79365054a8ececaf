// Graphs from Arrow streams and arrays, and results as frames.
#include "arrow.h"
#include "reading.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using testing::AssertionResult;
using Names = std::vector<std::string>;
__extension__ using Wide = __int128;

const Names ends = {"source", "target"}, weighted_ends = {"source", "target", "weight"};

template <class Value> std::vector<Value> values_of(const barge_dataframe &frame, size_t array) {
    const auto *values = static_cast<const Value *>(frame.arrays[array].values);
    return {values, values + frame.rows};
}

Names texts_of(const barge_dataframe &frame, size_t array) {
    Names texts;
    for (const barge_text text : values_of<barge_text>(frame, array)) texts.emplace_back(text.bytes, text.size);
    return texts;
}

class Frames : public testing::Test {
  protected:
    void TearDown() override { barge_frame_release(&results); }

    // Only the last rank gives the rows.
    barge_status Build(const barge_dataframe &edges, const barge_read_options &options = {}, bool shifts = false,
                       const barge_dataframe *vertices = nullptr) {
        const barge_dataframe none{};
        const barge_dataframe *own_vertices = vertices && !context.is_last() ? &none : vertices;
        return BuildOwn(context.is_last() ? edges : none, options, shifts, own_vertices);
    }

    barge_status BuildOwn(const barge_dataframe &edges, const barge_read_options &options = {}, bool shifts = false,
                          const barge_dataframe *vertices = nullptr) {
        barge_graph *made = nullptr;
        const barge_status status =
            barge_graph_from_frame(context, &edges, vertices, &options, &made, shifts ? &form : nullptr, &report);
        graph.reset(made);
        return status;
    }

    AssertionResult HasArcs(const Arcs &arcs) {
        uint64_t expected = 0;
        for (const Arc &arc : arcs) expected += hash_of(arc);
        if (fingerprint_of_names(graph.get()) == expected) return testing::AssertionSuccess();
        return testing::AssertionFailure() << "other arcs, as " << report.description;
    }

    AssertionResult Gives(Stream &&stream, const Arcs &arcs, const barge_read_options &options = {}) {
        if (Build(stream.frame(), options) != BARGE_OK) return testing::AssertionFailure() << context.message();
        EXPECT_EQ(stream.is_released(), context.is_last());
        return HasArcs(arcs);
    }

    AssertionResult IsRefused(Stream &&stream, const std::string &reason, const barge_read_options &options = {}) {
        if (Build(stream.frame(), options, true) != BARGE_ERROR_INPUT) return testing::AssertionFailure() << "taken";
        EXPECT_EQ(stream.is_released(), context.is_last());
        return Contains(context.message(), reason);
    }

    // All vertices, and each one's out-degree.
    void Collect() {
        const barge_column degrees = {"degree", BARGE_COLUMN_UINT32, barge_graph_out_degrees(graph.get())};
        const barge_results_options options = {form, true};
        barge_frame_release(&results);
        ASSERT_OK(barge_frame_from_results(graph.get(), &degrees, 1, &options, &results));
    }

    template <class Id> void ExpectIdsBack(const char *format, barge_array_type type, Id lowest, Id highest) {
        std::vector<Id> sources(1500, highest), targets(1500, 5);
        sources[1400] = lowest;
        Stream stream(ends, {{numbers(format, sources), numbers(format, targets)}});
        ASSERT_OK(Build(stream.frame(), {}, true));
        Collect();
        EXPECT_EQ(results.arrays[0].type, type) << format;
        EXPECT_EQ(values_of<Id>(results, 0), (std::vector<Id>{lowest, 5, highest})) << format;
        EXPECT_EQ(values_of<uint32_t>(results, 1), (std::vector<uint32_t>{1, 0, 1499})) << format;
    }

    const Context context;
    Graph graph{nullptr, barge_graph_destroy};
    barge_id_form form{};
    barge_read_report report{};
    barge_dataframe results{};
};

TEST_F(Frames, IdsComeBackWithTheirTypeAndSign) {
    ExpectIdsBack<int8_t>("c", BARGE_ARRAY_INT8, INT8_MIN, INT8_MAX);
    ExpectIdsBack<int16_t>("s", BARGE_ARRAY_INT16, INT16_MIN, INT16_MAX);
    ExpectIdsBack<int32_t>("i", BARGE_ARRAY_INT32, INT32_MIN, INT32_MAX);
    ExpectIdsBack<int64_t>("l", BARGE_ARRAY_INT64, INT64_MIN, INT64_MAX);
    ExpectIdsBack<int64_t>("l", BARGE_ARRAY_INT64, -1, 6);
    ExpectIdsBack<uint8_t>("C", BARGE_ARRAY_UINT8, 0, UINT8_MAX);
    ExpectIdsBack<uint16_t>("S", BARGE_ARRAY_UINT16, 0, UINT16_MAX);
    ExpectIdsBack<uint32_t>("I", BARGE_ARRAY_UINT32, 0, UINT32_MAX);
    ExpectIdsBack<uint64_t>("L", BARGE_ARRAY_UINT64, 0, UINT64_MAX);
    ExpectIdsBack<double>("g", BARGE_ARRAY_DOUBLE, -3, 1e15);
    ExpectIdsBack<float>("f", BARGE_ARRAY_FLOAT, -3, 1e7);
}

TEST_F(Frames, ColumnsOfTwoTypesGiveOneThatHoldsBoth) {
    Stream small(ends, {{numbers<int8_t>("c", {-1}), numbers<uint16_t>("S", {65535})}});
    ASSERT_OK(Build(small.frame(), {}, true));
    Collect();
    ASSERT_EQ(form.type, BARGE_ARRAY_INT32);
    EXPECT_EQ(values_of<int32_t>(results, 0), (std::vector<int32_t>{-1, 65535}));
    Stream mixed(ends, {{numbers<int8_t>("c", {-1}), strings({"a"})}});
    ASSERT_OK(Build(mixed.frame(), {}, true));
    Collect();
    EXPECT_EQ(texts_of(results, 0), (Names{"-1", "a"}));
    EXPECT_TRUE(IsRefused({ends, {{numbers<int8_t>("c", {-1}), numbers<uint64_t>("L", {UINT64_MAX})}}},
                          "row 0: no 64-bit type holds both the target 18446744073709551615 and the other ids"));
}

TEST_F(Frames, NegativeIdsAreNamesUnlessTheCallerCanShiftThemBack) {
    EXPECT_TRUE(Gives({ends, {{numbers<int32_t>("i", {1, -2}), numbers<int32_t>("i", {3, 1})}}},
                      {{"1", "3", 1}, {"-2", "1", 1}}));
}

// Long enough for slices that are converted at once, on several threads.
struct Table {
    explicit Table(size_t rows) {
        for (size_t i = 0; i < rows; i++) {
            from.push_back(static_cast<int32_t>(barge_mix(i) % 50));
            to.push_back(static_cast<int32_t>(barge_mix(~i) % 50));
            weights.push_back(static_cast<float>(i % 7) / 2);
            sources.push_back(name(from.back()));
            targets.push_back(name(to.back()));
        }
    }
    static std::string name(int32_t id) { return std::to_string(id) + (id % 2 ? "" : "/a name that no view holds"); }
    Arcs arcs(size_t first, size_t end) const {
        Arcs all;
        for (size_t i = first; i < end; i++) all.emplace_back(sources[i], targets[i], weights[i]);
        return all;
    }
    std::vector<int32_t> from, to;
    std::vector<float> weights;
    Names sources, targets;
};

TEST_F(Frames, StringsComeInThreeLayoutsAndDictionariesInSlicesAndChunks) {
    const Table table(70000);
    Names entries = {"skipped by the offset"};
    for (int32_t id = 0; id < 60; id++) entries.push_back(Table::name(id));
    const auto dictionary = std::make_shared<Chunk>(string_views(entries).slice(1, 60).with_null(55));
    const Chunk from = numbers("i", table.from), to = numbers("i", table.to), weights = numbers("f", table.weights);
    const Batch layouts[] = {{strings(table.sources), strings<int64_t>(table.targets), weights},
                             {string_views(table.sources), to.into(dictionary), weights},
                             {from.into(dictionary), to.into(dictionary), weights},
                             {from.into(strings(entries).slice(1, 60)), to.into(dictionary), weights}};
    for (const Batch &whole : layouts) {
        std::vector<Batch> batches;
        for (const auto &[first, count] : {std::pair{3, 1001}, {1002, 2}, {1002, 68998}})
            batches.push_back(
                {whole[0].slice(first, count), whole[1].slice(first, count), whole[2].slice(first, count)});
        EXPECT_TRUE(Gives({weighted_ends, batches, 2}, table.arcs(5, 70000))) << whole[0].format;
        EXPECT_EQ(barge_graph_summarize(graph.get()).vertices, 50U) << "entries that no row uses are not vertices";
    }
}

TEST_F(Frames, StringsAreNamesWhateverTheyLookLike) {
    const Batch batch = {strings({"007", "NA", "1.23457E+11"}), strings({"7", "(1, 2)", "7.0"})};
    EXPECT_TRUE(Gives({ends, {batch}}, {{"007", "7", 1}, {"NA", "(1, 2)", 1}, {"1.23457E+11", "7.0", 1}}));
    barge_read_options options{};
    options.ids = BARGE_IDS_INTEGER;
    EXPECT_TRUE(Gives({ends, {{strings({"007"}), strings({"8"})}}}, {{"7", "8", 1}}, options));
}

TEST_F(Frames, WeightsHaveAnyNumericType) {
    const Chunk ids = numbers<Wide>("d:38,0", {1, 2});
    const std::pair<Chunk, double> cases[] = {
        {numbers<Wide>("d:38,2", {100, 250}), 2.5},
        {numbers<int32_t>("d:9,1,32", {10, 25}), 2.5},
        {numbers<uint16_t>("e", {0x3c00, 0x4100}), 2.5},
        {numbers<int16_t>("s", {1, 300}), 300},
        {numbers<uint8_t>("b", {1, 0}), 0},
        {strings({"1", "2.5"}), 2.5},
        {numbers<uint8_t>("C", {1, 0}).into(numbers<double>("g", {2.5, 1})), 2.5}};
    for (const auto &[weights, second] : cases)
        EXPECT_TRUE(Gives({weighted_ends, {{ids, ids, weights}}}, {{"1", "1", 1}, {"2", "2", second}}))
            << weights.format;
}

TEST_F(Frames, OptionsMeanWhatTheyDoForFiles) {
    const Table table(3000);
    std::vector<int32_t> days(3000, 19753);
    for (size_t i = 0; i < 3000; i += 3) days[i] = -1;
    const char *where[] = {"day=2024-01-31", "amount=1.5"};
    barge_read_options options{BARGE_FORMAT_AUTO, "payer", "4", "amount"};
    options.reverse = true;
    options.where = where;
    options.where_count = 2;
    for (const bool named : {false, true}) {
        Arcs arcs;
        for (size_t i = 0; i < 3000; i++)
            if (days[i] > 0 && table.weights[i] == 1.5F)
                arcs.emplace_back(named ? table.targets[i] : std::to_string(table.to[i]),
                                  named ? table.sources[i] : std::to_string(table.from[i]), 1.5);
        const Batch batch = {numbers("tdD", days), numbers("f", table.weights),
                             (named ? strings(table.sources) : numbers("i", table.from)).with_null(2997),
                             named ? strings(table.targets) : numbers("i", table.to)};
        EXPECT_TRUE(Gives({{"day", "amount", "payer", "payee"}, {batch}}, arcs, options));
        EXPECT_EQ(report.rows, 3000U);
        EXPECT_EQ(report.filtered_rows, 3000 - arcs.size());
    }
    const Chunk ids = numbers<int32_t>("i", {1, 2});
    where[0] = "day=today";
    EXPECT_TRUE(IsRefused({{"day", "amount", "payer", "payee"},
                           {{numbers<int64_t>("tsm:UTC", {-1, 86400000}), numbers<float>("f", {0.1F, 2}), ids, ids}}},
                          "day has \"1969-12-31 23:59:59.999\", \"1970-01-02 00:00:00\"; amount has \"0.1\", \"2\"",
                          options));
    EXPECT_TRUE(IsRefused({ends, {{ids, ids}}}, "there is no column \"payer\"", options));
    EXPECT_TRUE(IsRefused({{"user_id", "movie_id"}, {{ids, ids}}}, "bipartite"));
    EXPECT_TRUE(Gives({{"Type", "Target", "Source"}, {{strings({"Directed", "Undirected"}), ids, strings({"a", "b"})}}},
                      {{"a", "1", 1}, {"b", "2", 1}, {"2", "b", 1}}));
}

TEST_F(Frames, BadCellsAreNamedByTheirRow) {
    const Table table(2000);
    const Chunk ids = numbers("i", table.from), names = strings(table.sources), weights = numbers("f", table.weights);
    const auto with = [&](double value) {
        std::vector<double> values(2000, 1);
        values[1700] = values[1900] = value;
        return numbers("g", values);
    };
    Names with_empty = table.sources;
    with_empty[1700] = "";
    const std::pair<Batch, const char *> cases[] = {
        {{ids.with_null(1700), ids, weights}, "row 3700: the source is null"},
        {{names, names.with_null(1700), weights}, "row 3700: the target is null"},
        {{names, ids.with_null(1700).into(names), weights}, "row 3700: the target is null"},
        {{ids, ids, weights.with_null(1700)}, "row 3700: the weight is null"},
        {{names, strings(with_empty), weights}, "row 3700: a vertex is empty"},
        {{ids, ids, with(-1)}, "row 3700: the weight \"-1\" is negative"},
        {{names, names, with(NAN)}, "row 3700: the weight \"nan\" is not a finite number"},
        {{ids, with(NAN), weights}, "row 3700: the target is NaN"},
        {{ids, with(2.5), weights}, "row 3700: the target 2.5 is a fraction"},
        {{with(1e17), ids, weights}, "row 3700: the source 1e+17 is a fraction, or too large"}};
    for (const auto &[bad, reason] : cases) {
        const Batch good = {bad[0].slice(0, 1000), bad[1].slice(0, 1000), bad[2].slice(0, 1000)};
        EXPECT_TRUE(IsRefused({weighted_ends, {good, good, bad}}, reason));
    }
}

TEST_F(Frames, UnfitColumnsAndBrokenStreamsAreRefused) {
    const Chunk ids = numbers<int32_t>("i", {1, 2}), lists = numbers<int32_t>("+l", {0, 0});
    EXPECT_TRUE(IsRefused({ends, {{ids, lists}}}, "column 2 \"target\" holds lists, but ids are integers or strings"));
    EXPECT_TRUE(IsRefused({ends, {{numbers<uint8_t>("b", {1, 0}), ids}}}, "\"source\" holds booleans"));
    EXPECT_TRUE(IsRefused({weighted_ends, {{ids, ids, numbers<int32_t>("tdD", {1, 2})}}}, "holds dates, but weights"));
    EXPECT_TRUE(IsRefused({ends, {{ids, Chunk{"n", 2}}}}, "row 0: the target is null"));
    EXPECT_TRUE(IsRefused({{"source"}, {{ids}}}, "the number of columns is 1"));
    EXPECT_TRUE(Gives({{"tags", "source", "target"}, {{lists, ids, ids}}}, {{"1", "1", 1}, {"2", "2", 1}}));
    Stream broken(ends, {{ids, ids}});
    broken.fails_at_end = true;
    EXPECT_TRUE(IsRefused(std::move(broken), "the disk is on fire"));
}

TEST_F(Frames, ArraysMayHaveAnyStride) {
    const int64_t pairs[][2] = {{1, 2}, {2, 3}, {3, 1}};
    const float weights[] = {3, 2, 1};
    const barge_array arrays[] = {{nullptr, BARGE_ARRAY_INT64, &pairs[0][0], sizeof *pairs},
                                  {nullptr, BARGE_ARRAY_INT64, &pairs[0][1], sizeof *pairs},
                                  {nullptr, BARGE_ARRAY_FLOAT, &weights[2], -4}};
    ASSERT_OK(Build({nullptr, arrays, 3, 3}, {BARGE_FORMAT_AUTO, nullptr, nullptr, "3"}));
    EXPECT_TRUE(HasArcs({{"1", "2", 1}, {"2", "3", 2}, {"3", "1", 3}}));

    const barge_text texts[] = {{"a", 1}, {"b", 1}, {nullptr, 0}};
    const barge_array named[] = {{"source", BARGE_ARRAY_TEXT, texts}, {"target", BARGE_ARRAY_TEXT, texts + 1}};
    ASSERT_OK(Build({nullptr, named, 2, 1}));
    EXPECT_TRUE(HasArcs({{"a", "b", 1}}));
    EXPECT_EQ(Build({nullptr, named, 2, 2}), BARGE_ERROR_INPUT);
    EXPECT_TRUE(Contains(context.message(), "row 1: the target is null"));
    EXPECT_EQ(Build({nullptr, nullptr, 2, 2}), BARGE_ERROR_ARGUMENT);
}

TEST_F(Frames, VerticesNeedNoEdgesAndFramesNoRows) {
    Stream empty(ends, {{numbers<int16_t>("s", {}), numbers<int16_t>("s", {})}});
    ASSERT_OK(Build(empty.frame(), {}, true));
    Collect();
    EXPECT_EQ(results.rows, 0U);
    EXPECT_EQ(results.arrays[0].type, BARGE_ARRAY_INT16);

    std::vector<int32_t> ids(2000);
    std::iota(ids.begin(), ids.end(), -10);
    const barge_array all = {"id", BARGE_ARRAY_INT32, ids.data()};
    const barge_dataframe vertices = {nullptr, &all, 1, ids.size()};
    Stream edges(ends, {{numbers<int8_t>("c", {0}), numbers<int8_t>("c", {1})}});
    ASSERT_OK(Build(edges.frame(), {}, true, &vertices));
    Collect();
    EXPECT_EQ(values_of<int32_t>(results, 0), ids);
    EXPECT_EQ(values_of<uint32_t>(results, 1)[10], 1U);
    ASSERT_OK(Build({}, {}, true, &vertices));
    EXPECT_EQ(barge_graph_summarize(graph.get()).vertices, 2000U);
}

TEST_F(Frames, EachRankMayGiveAnyRows) {
    const Table table(static_cast<size_t>(context.ranks) * 700);
    const int64_t first = int64_t{700} * context.rank;
    const Chunk names = strings(table.sources).slice(first, 700);
    Stream own(weighted_ends,
               {{names, string_views(table.targets).slice(first, 700), numbers("f", table.weights).slice(first, 700)}});
    ASSERT_OK(BuildOwn(own.frame()));
    EXPECT_TRUE(HasArcs(table.arcs(0, table.from.size())));
    if (context.ranks == 1) return;
    Stream swapped(context.is_last() ? Names{"target", "source"} : ends, {{names, names}});
    EXPECT_EQ(BuildOwn(swapped.frame()), BARGE_ERROR_INPUT);
    EXPECT_TRUE(Contains(context.message(), "the columns differ from those of rank 0"));
}

TEST_F(Frames, ResultsAreInOrderOfNameAndOutliveTheGraph) {
    Stream edges(ends, {{strings({"c", "c", "a", "d"}), strings({"a", "b", "c", "d"})}});
    ASSERT_OK(Build(edges.frame(), {}, true));
    struct State {
        uint64_t itself;
        float degree;
    };
    std::vector<State> states(barge_graph_slots(graph.get()) + 1);
    for (size_t slot = 0; slot + 1 < states.size(); slot++)
        states[slot] = {barge_graph_ids(graph.get())[slot],
                        static_cast<float>(barge_graph_out_degrees(graph.get())[slot])};
    const barge_column columns[] = {{"itself", BARGE_COLUMN_VERTEX, &states[0].itself, sizeof(State)},
                                    {"degree", BARGE_COLUMN_FLOAT, &states[0].degree, sizeof(State)}};
    ASSERT_OK(barge_frame_from_results(graph.get(), columns, 2, nullptr, &results));
    EXPECT_EQ(results.rows, barge_graph_slots(graph.get()));
    const Names own = texts_of(results, 0);
    EXPECT_TRUE(std::is_sorted(own.begin(), own.end()));
    EXPECT_EQ(texts_of(results, 1), own);
    barge_frame_release(&results);

    const barge_results_options options = {form, true, true};
    ASSERT_OK(barge_frame_from_results(graph.get(), columns, 2, &options, &results));
    graph.reset();
    ASSERT_EQ(results.array_count, 2U);
    EXPECT_EQ(texts_of(results, 0), (Names{"a", "b", "c", "d"}));
    EXPECT_EQ(values_of<float>(results, 1), (std::vector<float>{1, 0, 2, 1}));
}

TEST_F(Frames, AnExportedColumnOutlivesItsStream) {
    const barge_text texts[] = {{"é", 2}, {nullptr, 0}, {"\xff", 1}};
    const int32_t counts[] = {1, 0, 2, 0};
    const barge_array arrays[] = {{"name", BARGE_ARRAY_TEXT, texts},
                                  {"bytes", BARGE_ARRAY_TEXT, texts + 1},
                                  {"count", BARGE_ARRAY_INT32, counts, 8}};
    const barge_dataframe frame = {nullptr, arrays, 3, 2};
    ArrowArrayStream stream;
    ArrowSchema schema;
    ArrowArray batch, end;
    ASSERT_OK(barge_frame_export(context, &frame, &stream));
    ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
    ASSERT_EQ(stream.get_next(&stream, &batch), 0);
    ASSERT_EQ(stream.get_next(&stream, &end), 0);
    stream.release(&stream);
    EXPECT_EQ(end.release, nullptr);
    std::string described = schema.format;
    for (int i = 0; i < 3; i++)
        described += std::string(" ") + schema.children[i]->name + ":" + schema.children[i]->format;
    schema.release(&schema);
    EXPECT_EQ(described, "+s name:U bytes:Z count:i");
    EXPECT_EQ(static_cast<const int32_t *>(batch.children[2]->buffers[1])[1], 2);

    ArrowArray names = *batch.children[0];
    batch.children[0]->release = nullptr;
    batch.release(&batch);
    EXPECT_EQ(names.null_count, 1);
    EXPECT_EQ(*static_cast<const uint8_t *>(names.buffers[0]), 1);
    EXPECT_EQ(static_cast<const int64_t *>(names.buffers[1])[2], 2);
    EXPECT_EQ(std::string(static_cast<const char *>(names.buffers[2]), 2), "é");
    names.release(&names);
}

} // namespace
