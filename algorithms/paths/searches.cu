/* nvcc goes by a file's ending. */
#include "searches.c" // NOLINT(bugprone-suspicious-include)
