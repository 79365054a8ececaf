#include "gpu_kernels.h"

const graph_kernels barge_graph_kernels = {0};
