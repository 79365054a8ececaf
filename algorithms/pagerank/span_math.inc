/* The part of span_math.h that is compiled once for each type REAL, under the names that FOR_REALS gives. */

/* Spoils `terms`. Adding halves suits any vector width, so all instruction sets give the same bits, and it loses little
 * even where terms are equal, which blends depend on. The first three halvings stay in registers. */
BARGE_FN double FOR_REALS(sum)(REAL terms[SPAN_ROOM], size_t count) {
    for (size_t i = count; i < SPAN_ROOM; i++) terms[i] = 0;
    const size_t eighth = SPAN_ROOM / 8;
    for (size_t i = 0; i != eighth; i++) {
        const REAL *t = terms + i;
        terms[i] = ((t[0] + t[4 * eighth]) + (t[2 * eighth] + t[6 * eighth])) +
                   ((t[eighth] + t[5 * eighth]) + (t[3 * eighth] + t[7 * eighth]));
    }
    UNROLL_HALVINGS
    for (size_t half = eighth / 2; half > 0; half /= 2)
        for (size_t i = 0; i < half; i++) terms[i] += terms[half + i];
    return terms[0];
}

/* Each vertex's out-degree, or the weight of its out-edges. */
BARGE_FN void FOR_REALS(load_outgoing)(const pagerank_vectors *of, barge_span span, REAL *__restrict outgoing) {
    const uint32_t *degrees = of->degrees + span.first_slot;
    const double *weights = of->out_weights;
    for (size_t i = 0; i < span.count; i++)
        outgoing[i] = weights ? (REAL)weights[span.first_slot + i] : (REAL)degrees[i];
}

/* What each vertex gets whatever its edges, from scores of this `total` with so much `dangling`. */
BARGE_FN void FOR_REALS(load_base)(const pagerank_vectors *of, barge_span span, double total, double dangling,
                                   REAL *__restrict base) {
    const double *teleport = of->teleport;
    const double *targets = of->dangling_targets;
    const double dangled = of->damping * dangling;
    double aimed = 0; /* what goes by the teleport vector */
    double even = 0;  /* what goes everywhere alike */
    if (teleport)
        aimed = (1 - of->damping) * total;
    else
        even = (1 - of->damping) * total;
    if (!targets && teleport && !of->dangling_uniform)
        aimed += dangled;
    else if (!targets)
        even += dangled;
    even /= of->vertices;

    const size_t first = span.first_slot;
    if (targets) {
        for (size_t i = 0; i < span.count; i++)
            base[i] = (REAL)((teleport ? aimed * teleport[first + i] : even) + dangled * targets[first + i]);
    } else {
        for (size_t i = 0; i < span.count; i++) base[i] = (REAL)(teleport ? aimed * teleport[first + i] + even : even);
    }
}

#undef REAL
#undef FOR_REALS
