#pragma once

#include "world.h"

#include <barge/output.h>

using Output = std::unique_ptr<barge_output, decltype(&barge_output_destroy)>;

inline Output open_output(barge_context *context, const std::string &path) {
    barge_output *output = nullptr;
    EXPECT_OK(barge_output_open(context, path.c_str(), nullptr, 0, &output));
    return {output, barge_output_destroy};
}
