#pragma once

#include <set>
#include <string>

std::string make_scratch_folder();
void remove_folder(const std::string &folder);
std::set<std::string> list_folder(const std::string &folder);
void write_file(const std::string &path, const std::string &bytes);
std::string read_file(const std::string &path);

// The standard output of a shell command, and its exit code.
std::string shell(const std::string &command, int *exit_code = nullptr);

// Compressed by the gzip program, which shares no code with the product.
std::string gzipped(const std::string &bytes);
