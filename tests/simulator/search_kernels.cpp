#include "as_cuda.h"

#include "../../algorithms/paths/searches.c" // NOLINT(bugprone-suspicious-include)
