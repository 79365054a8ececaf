/* Stands in for passes_gpu.cu in a build without CUDA. */
#include "passes.h"

const vector_passes barge_vectors_on_gpu = {0};
