#include "as_cuda.h"

#include "../../graph/src/gpu_kernels.cu" // NOLINT(bugprone-suspicious-include)
