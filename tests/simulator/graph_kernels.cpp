#include "as_cuda.h"

#include "../../graph/engine/engine_kernels.cu" // NOLINT(bugprone-suspicious-include)
#include "../../graph/layout/gpu_kernels.cu"    // NOLINT(bugprone-suspicious-include)
