/* Each launcher leaves its own variables:
 *
 *   Open MPI's mpirun   OMPI_COMM_WORLD_SIZE, PMIX_RANK
 *   MPICH's mpiexec     MPI_LOCALNRANKS, and PMI_SIZE; with -pmi-port, PMI_PORT and PMI_ID in its place
 *   Slurm's srun        SLURM_STEP_NUM_TASKS; with --mpi=pmix also PMIX_RANK, and with --mpi=pmi2 also PMI_SIZE
 *
 * The build sets OPEN_MPI_SETTINGS and OPEN_MPI_NEEDS_PMIX from what ompi_info says. */
#include "launcher.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long number_in(const char *variable) {
    const char *value = getenv(variable);
    return value ? strtol(value, NULL, 10) : 0;
}

static bool has_terminal(void) {
    const int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (terminal >= 0) close(terminal);
    return terminal >= 0;
}

/* The shell of `srun --pty` is itself a task, so commands typed there inherit the variables of its step, although no
 * other task runs them. The tasks of a further srun from that shell inherit SLURM_PTY_PORT too, but no terminal. */
static bool is_typed_in_slurm_shell(void) {
    if (!getenv("SLURM_PTY_PORT")) return false;
    const long task = number_in("SLURM_TASK_PID");
    return task == 0 || (task != getpid() && has_terminal());
}

barge_launcher barge_launcher_find(void) {
    barge_launcher found = {.advice = "use mpirun, or srun --mpi=pmix"};
    if (getenv("OMPI_COMM_WORLD_SIZE")) {
        found.least_tasks = number_in("OMPI_COMM_WORLD_SIZE");
        found.is_parallel = found.least_tasks > 1;
        found.advice = "use the launcher of the MPI that Barge was built with";
        return found;
    }
    const bool is_mpich = getenv("MPI_LOCALNRANKS") || (getenv("PMI_PORT") && getenv("PMI_ID"));
    if (!is_mpich && is_typed_in_slurm_shell()) return found;

    if (getenv("PMI_SIZE")) {
        found.least_tasks = number_in("PMI_SIZE");
        found.is_parallel = found.least_tasks > 1;
    } else if (is_mpich) {
        const long on_this_host = number_in("MPI_LOCALNRANKS"), up_to_this_one = number_in("PMI_ID") + 1;
        found.least_tasks = on_this_host > up_to_this_one ? on_this_host : up_to_this_one;
        found.is_parallel = true;
    } else {
        found.least_tasks = number_in("SLURM_STEP_NUM_TASKS");
        found.is_parallel = found.least_tasks > 1 || (found.least_tasks == 0 && getenv("PMIX_RANK"));
    }
    if (is_mpich) found.advice = "use the launcher of the MPI that Barge was built with";
    /* Such an Open MPI would abort, or make each task a job of its own. Flux brings its own plug-in for it. */
    found.is_foreign = OPEN_MPI_NEEDS_PMIX && found.is_parallel && !getenv("PMIX_RANK") && !getenv("FLUX_JOB_ID");
    return found;
}

/* Whether a file of Open MPI's settings names a `pml` or `mtl`. Merely leaving some out, as distributions do with a
 * line like "pml = ^ucx", is no choice unless it leaves out ob1. */
static bool file_chooses_transport(const char *path, bool if_missing) {
    FILE *file = fopen(path, "re");
    if (!file) return if_missing;
    bool chooses = false;
    char line[512], name[8], value[256];
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, " %7[a-z] = %255[^#\n]", name, value) != 2) continue;
        if (strcmp(name, "pml") == 0 || strcmp(name, "mtl") == 0) chooses |= value[0] != '^' || strstr(value, "ob1");
    }
    fclose(file);
    return chooses;
}

static bool user_may_have_chosen_transport(void) {
    /* All but the first two point Open MPI at other files of settings. */
    static const char *const variables[] = {"OMPI_MCA_pml",
                                            "OMPI_MCA_mtl",
                                            "OMPI_MCA_mca_base_param_files",
                                            "OMPI_MCA_mca_param_files",
                                            "OMPI_MCA_mca_base_param_file_prefix",
                                            "OMPI_MCA_mca_base_envar_file_prefix",
                                            "OPAL_PREFIX",
                                            "OPAL_SYSCONFDIR"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (getenv(variables[i])) return true;
    const char *home = getenv("HOME");
    char own_settings[PATH_MAX];
    snprintf(own_settings, sizeof own_settings, "%s/.openmpi/mca-params.conf", home ? home : "");
    return file_chooses_transport(own_settings, false) || file_chooses_transport(OPEN_MPI_SETTINGS, true);
}

bool barge_launcher_needs_no_fabric(void) {
    const long ranks = number_in("OMPI_COMM_WORLD_SIZE");
    const bool is_one_host = ranks > 0 && number_in("OMPI_COMM_WORLD_LOCAL_SIZE") == ranks;
    return is_one_host && access("/dev/infiniband", F_OK) != 0 && !user_may_have_chosen_transport();
}
