#include "as_cuda.h"

#include "../../algorithms/queries/lane_passes_gpu.cu" // NOLINT(bugprone-suspicious-include)
