/* Decides which steps to take, and when to stop. */
#ifndef BARGE_PAGERANK_CONTROLLER_H
#define BARGE_PAGERANK_CONTROLLER_H

#include "saving.h"

/* Collective. Improves the problem's iterate until it is within the tolerance, or the iterations are used up, which is
 * no error here. `options` has its defaults filled in. `report` counts on from the iterations that it holds. */
barge_status barge_pagerank_iterate(pagerank_problem *problem, const barge_pagerank_options *options, saving *saved,
                                    barge_pagerank_report *report);

#endif
