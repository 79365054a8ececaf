#include "files.h"

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <sys/wait.h>

std::string make_scratch_folder() {
    std::string folder = std::filesystem::temp_directory_path() / "barge-test-XXXXXX";
    if (!mkdtemp(folder.data())) throw std::runtime_error("cannot make " + folder);
    return folder;
}

void remove_folder(const std::string &folder) { std::filesystem::remove_all(folder); }

std::set<std::string> list_folder(const std::string &folder) {
    std::set<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(folder)) names.insert(entry.path().filename());
    return names;
}

void write_file(const std::string &path, const std::string &bytes) { std::ofstream(path, std::ios::binary) << bytes; }

std::string read_file(const std::string &path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

std::string shell(const std::string &command, int *exit_code) {
    FILE *pipe = popen(command.c_str(), "r");
    if (!pipe) throw std::runtime_error("cannot run " + command);
    std::string output;
    char buffer[1 << 16];
    for (size_t got; (got = fread(buffer, 1, sizeof buffer, pipe)) > 0;) output.append(buffer, got);
    const int status = pclose(pipe);
    if (exit_code) *exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    return output;
}

std::string gzipped(const std::string &bytes) {
    const std::string folder = make_scratch_folder();
    write_file(folder + "/text", bytes);
    std::string result = shell("gzip -1c " + folder + "/text");
    remove_folder(folder);
    return result;
}
