/* A step in single precision that relaxes each patch. */
#include "correction_spans.h"
#include "relax.h"

#include <barge/detail/numbers.h>

#include <omp.h>

static barge_span span_of(const barge_patch *patch, uint32_t offset) {
    return (barge_span){patch->first_slot + offset, (uint32_t)barge_min(patch->count - offset, BARGE_SPAN_SLOTS),
                        (const float *)patch->combined + offset, patch->totals + offset / BARGE_SPAN_SLOTS,
                        patch->before};
}

BARGE_VECTORIZED static void advance_patch(const barge_patch *patch, const correction_work *run) {
    float *shares = run->patch_scratch + (size_t)omp_get_thread_num() * PATCH_SCRATCH_FLOATS;
    float *outgoing = shares + PATCH_SHARE_FLOATS;
    for (uint32_t offset = 0; offset < patch->count; offset += BARGE_SPAN_SLOTS) {
        load_inflow(run, span_of(patch, offset), shares + offset);
        load_outgoing_floats(&run->of, span_of(patch, offset), outgoing + offset);
    }
    for (size_t i = 0; i < patch->count; i++) outgoing[i] = DIVISOR(outgoing[i]);
    barge_relax_patch(patch,
                      (relaxation){(float)run->of.damping, outgoing, shares, run->from_behind + patch->first_slot,
                                   run->is_stale ? run->shares + patch->first_slot : NULL});
    for (uint32_t offset = 0; offset < patch->count; offset += BARGE_SPAN_SLOTS) {
        load_outgoing_floats(&run->of, span_of(patch, offset), outgoing);
        store_shares(run, span_of(patch, offset), shares + offset, outgoing);
    }
}

void barge_pagerank_advance_patch(const barge_patch *patch, void *user) { advance_patch(patch, user); }
