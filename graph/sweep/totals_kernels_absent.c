#include "totals_kernels.h"

const totals_kernels barge_totals_kernels = {0};
