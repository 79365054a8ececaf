/* nvcc goes by a file's ending. */
#include "bound.c" // NOLINT(bugprone-suspicious-include)
#include "katz.c"  // NOLINT(bugprone-suspicious-include)
