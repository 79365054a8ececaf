/* A launcher copies its own standard input into a pipe to rank 0, and some launchers do that badly. Repeated rows look
 * like any others, so the only cure is to recognise the launcher, by the variables that it sets. */
#include "standard_input.h"

#include "file_system.h"

#include <stdlib.h>
#include <unistd.h>

/* openpmix/prrte issues 2220 and 2579. Only version 5 and later set OMPI_VERSION. */
static bool repeats_input(void) {
    enum { FIRST_SOUND_PATCH = 11 };
    static const char series[] = "5.0.";
    const char *version = getenv("OMPI_VERSION");
    if (!version || !getenv("OMPI_COMM_WORLD_SIZE") || strncmp(version, series, strlen(series)) != 0) return false;
    return strtol(version + strlen(series), NULL, 10) < FIRST_SOUND_PATCH;
}

/* Hydra, the launcher of MPICH, aborts the job if the pipe ever fills. */
static bool aborts_on_large_input(void) { return getenv("HYDI_CONTROL_FD") != NULL; }

bool barge_check_standard_input(barge_context *context, const struct stat *file, uint64_t bytes_read) {
    struct stat standard;
    if (!S_ISFIFO(file->st_mode) || fstat(STDIN_FILENO, &standard) != 0 || !is_same_file(file, &standard)) return true;
    const char *fault = NULL;
    if (repeats_input())
        fault = "mpirun of Open MPI 5.0.0 to 5.0.10 repeats pieces of it";
    else if (bytes_read > USUAL_PIPE_BYTES && aborts_on_large_input())
        fault = "mpiexec of MPICH may abort the job once there is over 64 KiB of it";
    if (!fault) return true;
    barge_fail(context, BARGE_ERROR_INPUT,
               "cannot read standard input here, because %s; name the file, or a named pipe on the host of rank 0 "
               "(mkfifo edges; PRODUCER > edges &)",
               fault);
    return false;
}
