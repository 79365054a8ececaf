#include "as_cuda.h"

#include "../../graph/engine/row_kernels.cu"   // NOLINT(bugprone-suspicious-include)
#include "../../graph/layout/gpu_kernels.cu"   // NOLINT(bugprone-suspicious-include)
#include "../../graph/sweep/totals_kernels.cu" // NOLINT(bugprone-suspicious-include)
