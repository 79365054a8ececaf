/* What the machine, and any container or batch system around the process, lets it use. */
#ifndef BARGE_HOST_H
#define BARGE_HOST_H

#include <barge/context.h>

/* Collective. This rank's share of the cores, given the other ranks on its host. */
barge_status barge_host_fair_threads(barge_context *context, int *threads);

barge_simd barge_host_simd(void);

#endif
