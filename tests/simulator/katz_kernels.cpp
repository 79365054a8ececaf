#include "as_cuda.h"

#include "../../algorithms/spectral/katz.cu" // NOLINT(bugprone-suspicious-include)
