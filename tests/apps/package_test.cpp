#include "support/command.h"

namespace {

class Package : public CommandTest {
  protected:
    void SetUp() override {
        if (IS_SANITIZED) GTEST_SKIP() << "a sanitized library is not for linking elsewhere";
        succeed(CMAKE " --install " BUILD " --prefix prefix; cp -r " SOURCE "/tests/package project; cp " SOURCE
                      "/apps/examples/hops.c project");
    }

    std::string succeed(const std::string &script) const {
        const Result result = run("set -e -o pipefail\n" + script);
        EXPECT_EQ(result.code, 0) << script << "\n" << result.out << result.err;
        return result.out;
    }

    void expect_project_works(const std::string &options) const {
        succeed("rm -rf out; " CMAKE " -S project -B out " + options +
                "; " CMAKE " --build out -j2 --target shared_consumer static_consumer hops");
        EXPECT_EQ(succeed("$RUN out/shared_consumer; $RUN out/static_consumer"), answers + answers);
        EXPECT_EQ(succeed("printf '1 2\\n2 3\\n' | out/hops - 1 3"), "2\n");
    }

    const std::string build_examples =
        "export PKG_CONFIG_PATH=$PWD/prefix/" LIBDIR "/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/" LIBDIR "\n"
        "flags=$(pkg-config --cflags --libs barge); build() { cc -O1 -Wall -Wextra -Werror $1 $flags -lm -o $2; }\n";
    const std::string answers = "0.474412 42\n0.474412 42\n0.474412 42\n";
};

INSTANTIATE_TEST_SUITE_P(Ranks, Package, testing::Values(3));

TEST_P(Package, IsFoundByCMakeFromCAndCpp) {
    expect_project_works("-DLANGUAGE=C -DCMAKE_PREFIX_PATH=$PWD/prefix");
    expect_project_works("-DLANGUAGE=CXX -DCMAKE_PREFIX_PATH=$PWD/prefix");
}

TEST_P(Package, IsFetchedFromGit) {
    succeed("git init -q -b main origin; cp -r " SOURCE
            "/{CMakeLists.txt,cmake,core,graph,algorithms,io,include,apps,docs} origin; cd origin\n"
            "git add .; git -c user.name=test -c user.email=test@localhost commit -qm test");
    // Optimizing all of Barge once more would take twice as long.
    expect_project_works(
        "-DLANGUAGE=C -DGIT_URL=file://$PWD/origin -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=-O0");
    EXPECT_EQ(succeed(CMAKE " out -DCMAKE_BUILD_TYPE= -DCMAKE_EXPORT_COMPILE_COMMANDS=ON >/dev/null\n"
                            "grep -c ' -O3 .* -c .*/core/sort/sort.c' out/compile_commands.json"),
              "1\n")
        << "a project with no build type must get a fast Barge";
}

TEST_P(Package, IsFoundByPkgConfig) {
    EXPECT_EQ(succeed("export PKG_CONFIG_PATH=$PWD/prefix/" LIBDIR "/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/" LIBDIR "\n"
                      "cc project/consumer.c $(pkg-config --cflags --libs barge) -o shared; $RUN ./shared\n"
                      "rm prefix/" LIBDIR "/libbarge.so*\n"
                      "cc project/consumer.c $(pkg-config --static --cflags --libs barge) -o static; $RUN ./static"),
              answers + answers);
}

TEST_P(Package, TheTutorialWorksAsWritten) {
    EXPECT_EQ(
        succeed("export PKG_CONFIG_PATH=$PWD/prefix/" LIBDIR "/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/" LIBDIR "\n"
                "blocks() { awk -v kind=$1 '/^```/ { inside = $0 == \"```\" kind; next } inside' " SOURCE
                "/docs/tutorial.md; }\n"
                "blocks c > influence.c; eval \"$(blocks sh | sed -n '/^cc /,$p' | sed 's/^mpirun -np 2/$RUN/')\"\n"
                "head -1 alone.tsv; grep -c -m 1 '\t1$' alone.tsv"),
        "vertex\tstep\n1\n");
}

// The examples that have changed since are kept as they were in tests/package/first_release.
TEST_P(Package, TheFirstReleasesProgramsCompileUnchangedAndAgree) {
    EXPECT_EQ(succeed(build_examples +
                      "for name in hops influence; do build project/first_release/$name.c $name; done\n"
                      "barge generate kron --scale 9 -o g; printf '1 2\\n2 3\\n' > path\n"
                      "$RUN ./influence g | cmp - <(" BIN "/examples/influence g); $RUN ./hops path 1 3"),
              "2\n");
}

TEST_P(Package, InstallsExamplesThatCompile) {
    EXPECT_EQ(succeed(build_examples +
                      "for source in prefix/share/doc/*/examples/*.c; do cc -fsyntax-only $source $flags; done\n"
                      "build prefix/share/doc/*/examples/metrics.c metrics; $RUN ./metrics"),
              "sum 5050, min 1, max 100, mean 50.5\n");
}

TEST_P(Package, AnAlongFunctionThatWouldBeIgnoredDoesNotCompile) {
    const Result result =
        run(build_examples + "grep -v 'define BARGE_WEIGHTED' " SOURCE "/apps/examples/widest.c > w.c\n"
                             "cc -fsyntax-only w.c $flags");
    EXPECT_NE(result.code, 0);
    EXPECT_TRUE(Contains(result.err, "#define BARGE_WEIGHTED before the include"));
}

TEST_P(Package, EveryHeaderStandsAloneInCAndCpp) {
    succeed("flags=\"$(PKG_CONFIG_PATH=prefix/" LIBDIR
            "/pkgconfig pkg-config --cflags barge) -Wall -Wextra -Wpedantic -Werror -fsyntax-only\"\n"
            "cc -std=c11 -x c $flags prefix/include/barge/*.h; c++ -std=c++11 -x c++ $flags prefix/include/barge/*.h");
}

TEST_P(Package, ExportsOnlyItsOwnNamesAndHasItsCommands) {
    // The archive also has the inline definitions that CUB's headers bring, which merge with a user's and cannot clash.
    for (const std::string listing :
         {"nm -D --defined-only prefix/" LIBDIR "/libbarge.so",
          "nm -g --defined-only prefix/" LIBDIR "/libbarge.a"
          " | grep -vE ' [uVW] (_Z[A-Z]*(4cuda|13barge_private)|DW.ref.__gxx_personality)'"})
        EXPECT_EQ(succeed(listing + " | awk 'NF == 3 { print substr($3, 1, 6) }' | sort -u"), "barge_\n") << listing;
    EXPECT_EQ(succeed("prefix/bin/barge generate grid | prefix/bin/pagerank - --top 1 | wc -l"), "2\n");
}

TEST_P(Package, MakesADeb) {
    if (run("command -v dpkg-shlibdeps && command -v file").code != 0) GTEST_SKIP() << "needs dpkg-dev and file";
    succeed(CPACK " --config " BUILD "/CPackConfig.cmake -B deb; dpkg-deb -x deb/barge_*.deb unpacked");
    EXPECT_TRUE(Contains(succeed("dpkg-deb -f deb/barge_*.deb Depends"), "openmpi"));
    EXPECT_EQ(succeed("unpacked/usr/bin/pagerank --version"), "pagerank (Barge) " BARGE_VERSION "\n");
    expect_project_works("-DLANGUAGE=C -DCMAKE_PREFIX_PATH=$PWD/unpacked/usr");
}

TEST_P(Package, TheSameVertexProgramBuildsForGpusAndRunsWithout) {
    if (!HAS_CUDA) GTEST_SKIP() << "needs nvcc";
    EXPECT_EQ(succeed("export PKG_CONFIG_PATH=$PWD/prefix/" LIBDIR "/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/" LIBDIR "\n"
                      "cp project/hops.c .; eval \"$(grep '^nvcc ' " SOURCE
                      "/docs/gpus.md | sed 's/$/ -Werror all-warnings/')\"\n"
                      "printf '1 2\\n2 3\\n' | ./hops - 1 3"),
              "2\n");
}

} // namespace
