#include "as_cuda.h"

#include "../../algorithms/pagerank/passes_gpu.cu" // NOLINT(bugprone-suspicious-include)
