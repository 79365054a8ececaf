/* What the machine, and any container or batch system around the process, lets it use. */
#ifndef BARGE_HOST_H
#define BARGE_HOST_H

#include "runtime/runtime.h"

#include <barge/context.h>

/* Collective. Finds where this rank runs, and its share of the cores, given the other ranks on its host. */
barge_status barge_host_survey(barge_context *context, barge_placement *found, int *threads);

barge_simd barge_host_simd(void);

#endif
