#include "serial_metis.h"

bool barge_has_metis(void) { return false; }

barge_status barge_metis_run(barge_graph *graph BARGE_UNUSED, const uint64_t *vertex_weights BARGE_UNUSED,
                             barge_assignment *assignment BARGE_UNUSED) {
    return BARGE_ERROR_LIMIT;
}
