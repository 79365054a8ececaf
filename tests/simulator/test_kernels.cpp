#include "as_cuda.h"

#include "../../tests/gpu/programs.cu" // NOLINT(bugprone-suspicious-include)
