#include "as_cuda.h"

#include "../../apps/pagerank/passes_gpu.cu" // NOLINT(bugprone-suspicious-include)
