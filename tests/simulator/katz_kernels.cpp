#include "as_cuda.h"

#include "../../algorithms/spectral/katz.c" // NOLINT(bugprone-suspicious-include)
