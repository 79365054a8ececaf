#include "as_cuda.h"

#include "../../graph/fixed_point/passes_gpu.cu" // NOLINT(bugprone-suspicious-include)
