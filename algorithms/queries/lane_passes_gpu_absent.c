/* Stands in for lane_passes_gpu.cu in a build without CUDA. */
#include "lane_passes.h"

const lane_passes barge_lanes_on_gpu = {0};
