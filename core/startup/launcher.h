/* Tells from the environment how the process was launched, before MPI is started. */
#ifndef BARGE_LAUNCHER_H
#define BARGE_LAUNCHER_H

#include <barge/base.h>

typedef struct barge_launcher {
    bool is_parallel;   /* the process may be one of several tasks; otherwise it does without MPI */
    bool is_foreign;    /* this MPI is known to be unable to connect them */
    long least_tasks;   /* that it has started; some launchers do not tell the exact number */
    const char *advice; /* for tasks that MPI does not connect */
} barge_launcher;

BARGE_INTERNAL barge_launcher barge_launcher_find(void);

/* Whether to spare Open MPI its search for fabrics: all ranks are on one host that has none, and the user has not
 * chosen a transport. */
BARGE_INTERNAL bool barge_launcher_needs_no_fabric(void);

#endif
