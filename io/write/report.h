/* The HTML report: a page that shows the first rows of a table, and charts of all vertices. */
#ifndef BARGE_REPORT_H
#define BARGE_REPORT_H

#include "table_draft.h"

enum {
    USUAL_REPORT_ROWS = 1000,
    MOST_REPORT_ROWS = 10000, /* which a browser still sorts at once */
    FACTS_BYTES = 65536       /* more than the largest counts and all links can take */
};

/* Collective. `sort_column` has the values by
 * slot that the rows were sorted by; without it there are no charts. Drops the rows for which the page has no room. */
barge_status barge_report_write(barge_output *output, table_draft *draft, const barge_column *sort_column);

/* Collective. Appends what the page's script draws from, as the fields of a JavaScript object. `first_row` is the
 * number of this rank's first. */
barge_status barge_report_facts(const table_draft *draft, const barge_column *sort_column, uint64_t first_row,
                                char *facts);

#endif
