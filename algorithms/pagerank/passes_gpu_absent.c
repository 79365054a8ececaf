/* Stands in for passes_gpu.cu in a build without CUDA. */
#include "passes.h"

const pagerank_passes barge_pagerank_on_gpu = {0};
