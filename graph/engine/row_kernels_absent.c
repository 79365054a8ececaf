/* Stands in for row_kernels.cu in a build without CUDA. */
#include "row_kernels.h"

const row_kernels barge_row_kernels = {0};
