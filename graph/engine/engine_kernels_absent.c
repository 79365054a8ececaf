#include "engine_kernels.h"

const engine_kernels barge_engine_kernels = {0};
