// Files as bytes: compression, files that change while they are read, and standard input.
#include "support/fingerprint.h"

#include <barge/store.h>

#include <atomic>
#include <fcntl.h>
#include <fstream>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace {

std::string lines_of(const Edges &edges) {
    std::string text;
    for (const barge_edge &edge : edges) text += std::to_string(edge.source) + " " + std::to_string(edge.target) + "\n";
    return text;
}

class Source : public testing::Test {
  protected:
    // What a program prints for `text`, on every rank.
    std::string filtered(const std::string &program, const std::string &input) const {
        const std::string path = folder.write("plain", input);
        const std::string own = context.rank == 0 ? shell(program + " <" + path) : "";
        const std::vector<char> bytes = from_all_ranks(context, std::vector<char>(own.begin(), own.end()));
        return {bytes.begin(), bytes.end()};
    }

    Graph read(const std::string &bytes) const { return read_graph(context, folder.write("g", bytes)); }

    static std::vector<std::string> compressors() {
        std::vector<std::string> programs;
        if (HAS_GZIP) programs.emplace_back("gzip");
        if (HAS_ZSTD) programs.emplace_back("zstd");
        if (HAS_XZ) programs.emplace_back("xz -0");
        if (HAS_BZIP2) programs.emplace_back("bzip2");
        return programs;
    }

    const Context context;
    const Folder folder{context};
    const Edges edges = uniform_edges(90, 12, 1);
    const std::string text = lines_of(edges);
};

TEST_F(Source, NoDamageToALaterMemberPassesForTheEnd) {
    const size_t step = context.ranks == 1 ? 1 : 13;
    for (const std::string &program : compressors()) {
        const std::string first = filtered(program, text.substr(0, 20)), second = filtered(program, text.substr(20));
        const Graph whole = read(first + filtered(program, "").append(second));
        ASSERT_TRUE(whole) << context.message();
        EXPECT_TRUE(HasArcs(whole.get(), edges)) << program;
        for (size_t at = 0; at < second.size(); at += step) {
            EXPECT_FALSE(read(first + second.substr(0, std::max<size_t>(at, 1)))) << program << " cut at " << at;
            EXPECT_TRUE(Contains(context.message(), "get the file again"));
            std::string damaged = first + second;
            damaged[first.size() + at] ^= 0x10;
            const Graph graph = read(damaged); // a few bits mean nothing, such as those of gzip's date
            EXPECT_TRUE(graph ? HasArcs(graph.get(), edges) : Contains(context.message(), "get the file again"))
                << program << " damaged at " << at;
        }
    }
}

TEST_F(Source, BlocksThatAreUnpackedTogetherComeInOrderAndAreChecked) {
    if (context.ranks > 1) GTEST_SKIP() << "one rank is enough";
    const Edges many = uniform_edges(UINT64_MAX, 66000, 2);
    // The run makes one block's text many times as long as the others'.
    const std::string lines = lines_of(many), long_text = lines + "#" + std::string(3 << 20, '-') + "\n";
    for (const std::string program : {HAS_BZIP2 ? "bzip2 -1" : "", HAS_XZ ? "xz -0 -T2 --block-size=200000" : ""}) {
        if (program.empty()) continue;
        std::string bytes = filtered(program, long_text);
        const Graph graph = read(bytes);
        ASSERT_TRUE(graph) << context.message();
        EXPECT_TRUE(HasArcs(graph.get(), many)) << program;
        EXPECT_FALSE(read(bytes.substr(0, bytes.size() * 9 / 10)));
        EXPECT_TRUE(Contains(context.message(), "cut short"));
        bytes[bytes.size() / 4] ^= 4;
        EXPECT_FALSE(read(bytes));
        EXPECT_TRUE(Contains(context.message(), "corrupt"));
    }
}

// A block opens with a map of the bytes that it holds, a bit for each. This comment makes that map spell a mark.
TEST_F(Source, ABzip2BlockMayHoldTheMarkThatEndsBlocks) {
    if (!HAS_BZIP2) GTEST_SKIP() << "built without bzip2";
    for (const uint64_t mark : {0x314159265359U, 0x177245385090U}) {
        std::string comment = "# ";
        for (int bit = 0; bit < 48; bit++)
            if (mark >> (47 - bit) & 1) comment += static_cast<char>(64 + bit);
        const Graph graph = read(filtered("bzip2", text + comment + "\n") + filtered("bzip2", "# the end\n"));
        ASSERT_TRUE(graph) << context.message();
        EXPECT_TRUE(HasArcs(graph.get(), edges));
    }
}

TEST_F(Source, ZstdMayHaveSkippableFramesAndTheLongestWindow) {
    if (!HAS_ZSTD) GTEST_SKIP() << "built without zstd";
    const std::string skippable("\x5e\x2a\x4d\x18\x04\0\0\0abcd", 12);
    const std::string frame = filtered("zstd", text);
    // From a pipe, zstd cannot know that a smaller window would do.
    for (const std::string &bytes : {(skippable + frame).append(skippable), filtered("(cat | zstd --long=31)", text)}) {
        const Graph graph = read(bytes);
        ASSERT_TRUE(graph) << context.message();
        EXPECT_TRUE(HasArcs(graph.get(), edges));
    }
}

// Writes over a file, in place, at one of rank 0's allocations.
struct Meddler {
    std::string path, bytes;
    std::atomic<int> allocations_left{-1};

    static bool on_allocation(size_t, void *user) {
        Meddler &meddler = *static_cast<Meddler *>(user);
        if (meddler.allocations_left-- == 0) std::ofstream(meddler.path, std::ios::in) << meddler.bytes;
        return true;
    }
};

TEST_F(Source, AFileThatChangesDuringTheReadIsNeverAMixture) {
    // All rows are equally long and both ends of the file stay, so only its date tells that it has changed.
    const auto path_with = [](uint64_t middle_step, uint64_t count) {
        Edges made;
        for (uint64_t id = 100000; id < 100000 + count; id++)
            made.push_back({id, id + (id > 101000 && id < 129000 ? middle_step : 1)});
        return made;
    };
    const Edges versions[] = {path_with(1, 30000), path_with(2, 30000), path_with(1, 30100)};
    const auto stored = [&](const Edges &of) {
        const std::string path = folder.path + "/stored";
        barge_output *output = nullptr;
        EXPECT_OK(barge_output_open(context, path.c_str(), nullptr, 0, &output));
        EXPECT_OK(barge_graph_store(output, make_graph(context, of).get(), nullptr));
        EXPECT_OK(barge_output_commit(output));
        barge_output_destroy(output);
        return read_file(path);
    };
    Meddler meddler;
    const barge_context_options usual = on_test_device;
    on_test_device.may_allocate = Meddler::on_allocation;
    on_test_device.user = &meddler;
    const Context watched;
    on_test_device = usual;
    for (const std::string form : {"cat", HAS_GZIP ? "gzip -1" : "cat", "iconv -t UTF-16", "stored"}) {
        const auto saved = [&](const Edges &of) {
            return form == "stored" ? stored(of) : filtered(form, lines_of(of));
        };
        const std::string before = saved(versions[0]);
        for (const Edges *after : {&versions[1], &versions[2]}) {
            meddler.bytes = saved(*after);
            int refusals = 0;
            for (int allocation = 1; allocation < 40; allocation *= 2) {
                meddler.path = folder.write("g", before);
                const timespec long_ago[2] = {{1000, 0}, {1000, 0}};
                EXPECT_EQ(utimensat(AT_FDCWD, meddler.path.c_str(), long_ago, 0), 0);
                EXPECT_OK(barge_agree(context, "dating the file"));
                meddler.allocations_left = context.rank == 0 ? allocation : -1;
                const Graph graph = read_graph(watched, meddler.path);
                meddler.allocations_left = -1;
                refusals += !graph && watched.message().find("changed") != std::string::npos;
                EXPECT_TRUE(!graph || HasArcs(graph.get(), versions[0]) || HasArcs(graph.get(), *after))
                    << form << " at allocation " << allocation;
            }
            EXPECT_GT(refusals, 0) << form;
        }
    }
}

// Standard input is a non-blocking pipe, which stays empty for a while.
class StandardInput : public Source {
  protected:
    Graph read_piped(const std::string &path, const std::map<std::string, std::string> &environment,
                     const std::string &bytes) const {
        int ends[2];
        EXPECT_EQ(pipe2(ends, O_NONBLOCK), 0);
        EXPECT_GT(fcntl(ends[1], F_SETPIPE_SZ, 1 << 17), 0); // so that the writer never waits
        const int earlier = dup(STDIN_FILENO);
        dup2(ends[0], STDIN_FILENO);
        for (const auto &[name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
        std::thread writer([&] {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            EXPECT_EQ(write(ends[1], bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
            close(ends[1]);
        });
        Graph graph = read_graph(context, path);
        writer.join();
        for (const auto &variable : environment) unsetenv(variable.first.c_str());
        dup2(earlier, STDIN_FILENO);
        close(earlier);
        close(ends[0]);
        return graph;
    }
};

TEST_F(StandardInput, IsAwaitedUnlessTheLauncherGarblesIt) {
    if (context.ranks > 1) GTEST_SKIP() << "the real launcher's variables must stay";
    using Environment = std::map<std::string, std::string>;
    const auto open_mpi = [](const char *version) {
        return Environment{{"OMPI_COMM_WORLD_SIZE", "1"}, {"OMPI_VERSION", version}};
    };
    const Environment mpich = {{"HYDI_CONTROL_FD", "7"}};
    for (const Environment &sound : {Environment{}, mpich, open_mpi("5.0.11"), open_mpi("6.0.0")}) {
        const Graph graph = read_piped("-", sound, text);
        ASSERT_TRUE(graph) << context.message();
        EXPECT_TRUE(HasArcs(graph.get(), edges));
    }
    const std::string fifo = folder.path + "/fifo";
    ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
    for (const Environment &faulty : {open_mpi("5.0.8"), open_mpi("5.0.10"), mpich}) {
        for (const char *path : {"-", "/dev/stdin"}) {
            EXPECT_FALSE(read_piped(path, faulty, faulty == mpich ? lines_of(path_edges(9000)) : text));
            EXPECT_TRUE(Contains(context.message(), "mkfifo"));
        }
        std::thread producer([&] { write_file(fifo, text); });
        const Graph graph = read_piped(fifo, faulty, "");
        producer.join();
        ASSERT_TRUE(graph) << context.message();
        EXPECT_TRUE(HasArcs(graph.get(), edges));
    }
}

} // namespace
