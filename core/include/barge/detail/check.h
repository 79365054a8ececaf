/* Assertions about Barge's own invariants. Bad input and bad arguments are errors, never assertions. */
#ifndef BARGE_CHECK_H
#define BARGE_CHECK_H

#include <assert.h>

/* Only the sanitizer builds set this, so an assertion may stand in an inner loop, and a costly check may stand under
 * `if (BARGE_CHECKED)`. */
#ifndef BARGE_CHECKED
#define BARGE_CHECKED 0
#endif

/* The condition is compiled in every build, so that it cannot go stale. */
#define BARGE_ASSERT(condition) assert(!BARGE_CHECKED || (condition))

#endif
