/* Finds where a rank runs. */
#ifndef BARGE_PLACEMENT_H
#define BARGE_PLACEMENT_H

#include <barge/context.h>

/* Collective. Sets the context's placement, and gives this rank's fair share of the cores that it may use. */
barge_status barge_placement_survey(barge_context *context, int *fair_share);

#endif
