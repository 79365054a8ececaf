#include "as_cuda.h"

#include "../../algorithms/harmonic/programs_gpu.cu" // NOLINT(bugprone-suspicious-include)
