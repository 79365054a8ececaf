#include "passes.h"

const pagerank_passes barge_pagerank_on_gpu = {0};
