/* The passes on vectors from which the drivers are made. passes.inc gives each processor the same ones. Every pointer
 * in this file is to the memory of the processor at work. */
#ifndef BARGE_FIXED_POINT_PASSES_H
#define BARGE_FIXED_POINT_PASSES_H

#include <barge/detail/fixed_point_run.h>

enum {
    MOST_VECTORS = 32,
    /* The products of so many changes just fill a pass's sums. */
    MIXED_CHANGES = 4
};

/* Each pass names the fields that it reads. */
typedef struct vector_work {
    barge_split split; /* first, for the combiner */
    double *vectors;   /* one after the other */
    size_t pitch;      /* from one to the next */
    size_t count;      /* of those that take part */
    size_t results;
    double coefficients[MOST_VECTORS]; /* a kernel gets them with its launch, which spares a copy and its wait */
    const double *rows;                /* of coefficients, for several results */
    const double *terms[2];            /* each may be null, or `out` */
    double factor;
    double *out;
    bool adds;
} vector_work;

/* The sums of `subtract` end with this one. */
enum { SQUARED_REMAINDER = BARGE_SUMS - 1 };

/* The sums of `compare` and `blend_sizes`. */
enum { DIFFERENCE_L1, DIFFERENCE_SQUARED, SIZE_L1, SIZE_SQUARED, NEGATIVE_SQUARED, POSITIVE_SQUARED };

typedef struct vector_passes {
    /* They add up weighted values; and the coarse or the fine parts of those. */
    const barge_combiner *sums, *parts;
    /* In a sweep: `out` becomes `factor` times what arrived, with `out` itself if it `adds`; plus the `terms` times
     * their `coefficients`. Then as `multiply`. */
    barge_pass keep;
    /* `out` becomes the `terms` times their `coefficients`. */
    barge_pass add_terms;
    /* Every entry of `out` becomes `factor`. */
    barge_pass fill;
    /* The sums are the products of `out` with the `count` vectors, up to BARGE_SUMS of them. */
    barge_pass multiply;
    /* Takes the vectors times their `coefficients` from `out`. Then as `multiply`, but for SQUARED_REMAINDER. */
    barge_pass subtract;
    /* `out` becomes the sum of the vectors times their `coefficients`. */
    barge_pass blend;
    /* The same without signs. The sums are its sizes, as in `compare`, and the squares of each sign. */
    barge_pass blend_sizes;
    /* The first `results` vectors become blends of all, each by one of the `rows`. */
    barge_pass rotate;
    /* Measures `out`, and its difference from `factor` times the first vector. */
    barge_pass compare;
    /* The sums are the products that barge_anderson_weights takes, of `count` changes from a vector to the next. */
    barge_pass multiply_changes;
} vector_passes;

/* The second is all null in a build without CUDA. */
BARGE_INTERNAL const vector_passes barge_vectors_on_cpu, barge_vectors_on_gpu;

#endif
