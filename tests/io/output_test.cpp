#include "support/outputs.h"
#include "write/write.h"

#include <barge/store.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <thread>
#include <unistd.h>

namespace {
int syncs = 0;
bool disk_is_failing = false;
} // namespace

// Stands between the library and the kernel.
extern "C" int fsync(int descriptor) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    syncs++;
    errno = EIO;
    return disk_is_failing ? -1 : static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace {

barge_status save_text(barge_context *context, const std::string &path, const char *text) {
    barge_output *opened = nullptr;
    BARGE_TRY(barge_output_open(context, path.c_str(), nullptr, 0, &opened));
    const Output output(opened, barge_output_destroy);
    BARGE_TRY(barge_output_print(opened, text));
    return barge_output_commit(opened);
}

TEST(Output, ReplacesAFileOnlyWhenCommittedAndKeepsItsModeAndLinks) {
    const Context context;
    const Folder folder(context);
    const std::string file = folder.write("file", "old"), link = folder.path + "/link";
    if (context.rank == 0) {
        EXPECT_EQ(chmod(file.c_str(), 0640) + symlink("file", link.c_str()), 0);
    }
    for (const bool commits : {false, true}) {
        Output output = open_output(context, link);
        EXPECT_OK(barge_output_print(output.get(), "new"));
        EXPECT_EQ(read_file(file), "old");
        if (commits) {
            EXPECT_OK(barge_output_commit(output.get()));
        }
        output.reset();
        if (context.rank == 0) {
            EXPECT_EQ(list_folder(folder.path), (std::set<std::string>{"file", "link"}));
        }
    }
    struct stat status {};
    EXPECT_EQ(read_file(file), "new");
    EXPECT_EQ(stat(file.c_str(), &status), 0);
    EXPECT_EQ(status.st_mode & 0777, 0640U);
}

TEST(Output, AFailureOnOneRankLeavesTheOldFile) {
    const Context context;
    const Folder folder(context);
    const std::string file = folder.write("file", "old");
    const Output output = open_output(context, file);
    EXPECT_OK(barge_output_print(output.get(), "new"));
    if (context.is_last()) barge_fail(context, BARGE_ERROR_OUTPUT, "disk full");
    EXPECT_EQ(barge_output_print(output.get(), "more"), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(barge_output_commit(output.get()), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(read_file(file), "old");
}

TEST(Output, BadPathsAreRefusedAtOnce) {
    const Context context;
    const Folder folder(context);
    const std::string input = folder.write("input", "1 2\n");
    const char *inputs[] = {input.c_str()};
    barge_output *output = nullptr;
    EXPECT_EQ(barge_output_open(context, (folder.path + "/./input").c_str(), inputs, 1, &output), BARGE_ERROR_ARGUMENT);
    for (const std::string &path : {folder.path + "/no/file", folder.path + "/no/folder/", input + "/file"}) {
        EXPECT_EQ(barge_output_open(context, path.c_str(), nullptr, 0, &output), BARGE_ERROR_OUTPUT) << path;
        EXPECT_TRUE(Contains(context.message(), path));
    }
}

TEST(Output, OnlyWhatReplacesAFileOrIsAStoredGraphWaitsForTheDisk) {
    const Context context;
    const Folder folder(context);
    for (const std::string name : {"/file", "/parts/"}) {
        const std::string path = folder.path + name, file = path + (name == "/file" ? "" : "part-00000-barge.txt");
        syncs = 0;
        EXPECT_OK(save_text(context, path, "first"));
        EXPECT_EQ(syncs, 0);
        disk_is_failing = context.is_last();
        EXPECT_EQ(save_text(context, path, "second"), BARGE_ERROR_OUTPUT);
        disk_is_failing = false;
        EXPECT_EQ(syncs, 1);
        EXPECT_EQ(read_file(file), "first");
    }
    const Output stored = open_output(context, folder.path + "/stored");
    EXPECT_OK(barge_graph_store(stored.get(), make_graph(context, {{1, 2}}).get(), nullptr));
    syncs = 0;
    EXPECT_OK(barge_output_commit(stored.get()));
    EXPECT_EQ(syncs, context.rank == 0 ? 2 : 1) << "the file, and on rank 0 its folder";
}

TEST(Output, AnAclIsPassedOnAndNoneIsGained) {
    const Context context;
    const Folder folder(context);
    const char *const access_acl = "system.posix_acl_access";
    // In the kernel's format: the owner and user 1234 may read and write, and the group and others nothing.
    const uint32_t any = UINT32_MAX, acl[] = {2, 0x60001, any, 0x60002, 1234, 4, any, 0x60010, any, 0x20, any};
    const std::string listed = folder.write("listed", "old"), plain = folder.write("plain", "old");
    if (setxattr(listed.c_str(), access_acl, acl, sizeof acl, 0) != 0) GTEST_SKIP() << "no ACLs on this file system";
    EXPECT_OK(barge_agree(context, "setting an ACL"));
    EXPECT_OK(save_text(context, listed, "new"));
    std::vector<uint32_t> kept(std::size(acl));
    EXPECT_EQ(getxattr(listed.c_str(), access_acl, kept.data(), sizeof acl), static_cast<ssize_t>(sizeof acl));
    EXPECT_EQ(kept, std::vector<uint32_t>(std::begin(acl), std::end(acl)));
    EXPECT_EQ(setxattr(folder.path.c_str(), "system.posix_acl_default", acl, sizeof acl, 0), 0);
    EXPECT_OK(save_text(context, plain, "new"));
    EXPECT_LT(getxattr(plain.c_str(), access_acl, nullptr, 0), 0);
}

TEST(Output, ADescriptorIsWrittenWhereItStands) {
    const Context context;
    const Folder folder(context);
    const std::string log = folder.write("log", "earlier ");
    const int descriptor = open(log.c_str(), O_WRONLY | O_APPEND), read_only = open(log.c_str(), O_RDONLY);
    const std::string link = folder.path + "/link";
    if (context.rank == 0) {
        EXPECT_EQ(symlink(("/dev/fd/" + std::to_string(descriptor)).c_str(), link.c_str()), 0);
    }
    EXPECT_OK(save_text(context, "/dev/fd/" + std::to_string(descriptor), "a"));
    EXPECT_OK(save_text(context, "/proc/self/fd/" + std::to_string(descriptor), "b"));
    EXPECT_OK(save_text(context, link, "c"));
    EXPECT_EQ(save_text(context, "/dev/fd/" + std::to_string(read_only), "d"), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(save_text(context, "/dev/fd/999", "e"), BARGE_ERROR_OUTPUT);
    EXPECT_EQ(read_file(log), "earlier abc");
    close(descriptor);
    close(read_only);
}

TEST(Output, AFullNonBlockingPipeIsAwaited) {
    const Context context;
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    EXPECT_EQ(fcntl(ends[1], F_SETFL, O_NONBLOCK), 0);
    const std::string text(1 << 20, 'x');
    size_t received = 0;
    std::thread reader([&] {
        char bytes[512];
        for (ssize_t got = 1; got > 0; received += static_cast<size_t>(got)) got = read(ends[0], bytes, sizeof bytes);
    });
    EXPECT_OK(save_text(context, "/dev/fd/" + std::to_string(ends[1]), text.c_str()));
    close(ends[1]);
    reader.join();
    close(ends[0]);
    EXPECT_EQ(received, context.rank == 0 ? text.size() : 0);
}

TEST(Output, AnotherUsersFileInAStickyFolderIsRefusedAtOnce) {
    const Context context;
    if (geteuid() != 0 || context.ranks > 1) GTEST_SKIP() << "it takes a lone root to be two users";
    const Folder folder(context);
    const std::string part = folder.write("part-00000-barge.tsv", "old");
    ASSERT_EQ(chmod(part.c_str(), 0666) + chmod(folder.path.c_str(), 01777), 0);
    const uid_t nobody = 65534;
    if (seteuid(nobody) != 0) GTEST_SKIP() << "there is no other user";
    for (const std::string &path : {part, folder.path}) {
        barge_output *output = nullptr;
        EXPECT_EQ(barge_output_open(context, path.c_str(), nullptr, 0, &output), BARGE_ERROR_OUTPUT);
        EXPECT_TRUE(Contains(context.message(), "sticky folder"));
    }
    EXPECT_OK(save_text(context, folder.path + "/own", "first"));
    EXPECT_OK(save_text(context, folder.path + "/own", "second"));
    ASSERT_EQ(seteuid(0), 0);
}

// The first output stands for that of a killed job which had the same process id.
TEST(Output, AStalePartIsInNobodysWay) {
    const Context context;
    const Folder folder(context);
    const Output stale = open_output(context, folder.path);
    EXPECT_OK(barge_output_print(stale.get(), "stale"));
    EXPECT_OK(save_text(context, folder.path, "new"));
    EXPECT_EQ(read_file(folder.path + "/part-00000-barge.txt"), "new");
}

TEST(Output, IfTheRenameFailsAfterAllTheTextIsKept) {
    const Context context;
    const Folder folder(context);
    Output output = open_output(context, folder.path + "/file");
    const std::string temporary = barge_output_temporary_path(output.get());
    EXPECT_OK(barge_output_print(output.get(), "new"));
    mkdir((folder.path + "/file").c_str(), 0700);
    EXPECT_EQ(barge_output_commit(output.get()), BARGE_ERROR_OUTPUT);
    EXPECT_TRUE(Contains(context.message(), "kept in " + temporary));
    output.reset();
    EXPECT_EQ(read_file(temporary), "new");
}

} // namespace
