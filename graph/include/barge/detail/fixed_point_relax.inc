/* The part of <barge/fixed_point.inc> that makes a step by symmetric Gauss-Seidel, on the CPU.
 *
 * A patch's edges are in order of source. So running through the forward ones passes on each value only once its sum is
 * complete, and the backward ones do the same in reverse. What those brought is kept for the next step, so every edge
 * is still used once in each. */

/* What the source sends along an edge, if it has received so much. */
#define BARGE_SENT(part)                                                                                               \
    ((is_weighted ? (part).weights[edge] : 1) *                                                                        \
     BARGE_USER(update)(received[source], has_data ? data + source : NULL, parameters))

/* Leaves the complete sums in place of the new values. */
BARGE_FN void BARGE_USER(relax_each)(const barge_patch patch, const barge_update_work *work, bool is_weighted,
                                     bool has_data, const void *__restrict parameters) {
    const BARGE_USER(data) *data = has_data ? (const BARGE_USER(data) *)work->data + patch.first_slot : NULL;
    const double *from = work->from + patch.first_slot;
    const double *outside = (const double *)patch.combined;
    double *received = work->to + patch.first_slot;
    double *__restrict brought = work->brought_backward + patch.first_slot;
    if (work->is_stale) {
        for (size_t i = 0; i < patch.count; i++) brought[i] = 0;
        BARGE_FOR_PATCH_EDGES(patch.backward, BARGE_IN_ORDER,
                              brought[target] += (is_weighted ? patch.backward.weights[edge] : 1) * from[source])
    }
    for (size_t i = 0; i < patch.count; i++) received[i] = outside[i] + brought[i];
    BARGE_FOR_PATCH_EDGES(patch.loops, BARGE_IN_ORDER,
                          received[target] += (is_weighted ? patch.loops.weights[edge] : 1) * from[source])
    BARGE_FOR_PATCH_EDGES(patch.forward, BARGE_IN_ORDER, received[target] += BARGE_SENT(patch.forward))

    /* The backward edges' old part makes way for the new. Meanwhile `brought` holds the sums without either. */
    for (size_t i = 0; i < patch.count; i++) {
        received[i] -= brought[i];
        brought[i] = received[i];
    }
    BARGE_FOR_PATCH_EDGES(patch.backward, BARGE_IN_REVERSE, received[target] += BARGE_SENT(patch.backward))
}

#undef BARGE_SENT

BARGE_VECTORIZED static void BARGE_USER(relax)(const barge_patch *patch, void *user) {
    const barge_update_work *work = (const barge_update_work *)user;
    const bool is_weighted = patch->forward.weights != NULL;
    if (work->data || is_weighted)
        BARGE_USER(relax_each)(*patch, work, is_weighted, work->data != NULL, work->parameters);
    else
        BARGE_USER(relax_each)(*patch, work, false, false, work->parameters);

    for (uint32_t done = 0; done < patch->count; done += BARGE_SPAN_SLOTS) {
        const uint32_t count =
            patch->count - done < BARGE_SPAN_SLOTS ? patch->count - done : (uint32_t)BARGE_SPAN_SLOTS;
        const double *sums = work->to + patch->first_slot + done;
        double *__restrict brought = work->brought_backward + patch->first_slot + done;
        double received[BARGE_SPAN_SLOTS];
        for (size_t i = 0; i < count; i++) {
            received[i] = sums[i];
            brought[i] = sums[i] - brought[i];
        }
        const barge_span span = {patch->first_slot + done, count, received, patch->totals + done / BARGE_SPAN_SLOTS,
                                 patch->before};
        BARGE_USER(update_on_cpu)(span, user);
    }
}
