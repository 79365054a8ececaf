/* The start and end of a job: recognising its launcher, starting MPI, and making a context out of all other modules of
 * core. All that the module offers is promised to users. */
#ifndef BARGE_STARTUP_H
#define BARGE_STARTUP_H

#include <barge/context.h>
#include <barge/run.h>

#endif
