/* The part of span_math.h that is compiled once for each type REAL, under the names that FOR_REALS gives. */

/* The order suits any vector width, so all instruction sets give the same bits. */
BARGE_FN double FOR_REALS(sum)(REAL terms[SPAN_ROOM], size_t count) {
    for (size_t i = count; i < SPAN_ROOM; i++) terms[i] = 0;
    REAL lanes[SUM_LANES];
    for (size_t lane = 0; lane < SUM_LANES; lane++) lanes[lane] = terms[lane];
    for (size_t first = SUM_LANES; first < SPAN_ROOM; first += SUM_LANES)
        for (size_t lane = 0; lane < SUM_LANES; lane++) lanes[lane] += terms[first + lane];
    UNROLL_HALVINGS
    for (size_t half = SUM_LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++) lanes[lane] += lanes[half + lane];
    return lanes[0];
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
