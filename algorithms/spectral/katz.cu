/* nvcc goes by a file's ending. */
#include "katz.c" // NOLINT(bugprone-suspicious-include)
