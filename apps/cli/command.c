#include <cli/command.h>

#include "progress.h"

#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_RUN_TIME = 1, EXIT_USAGE = 2, EXIT_INPUT = 3, EXIT_NOT_CONVERGED = 4 };

static int exit_code(barge_status status) {
    switch (status) {
    case BARGE_OK: return EXIT_SUCCESS;
    case BARGE_ERROR_ARGUMENT: return EXIT_USAGE;
    case BARGE_ERROR_INPUT: return EXIT_INPUT;
    case BARGE_ERROR_NOT_CONVERGED: return EXIT_NOT_CONVERGED;
    default: return EXIT_RUN_TIME;
    }
}

/* How many ranks a launcher says that it started, or 0 if it does not say. */
static long launched_ranks(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value) return strtol(value, NULL, 10);
    }
    return 0;
}

/* Starting MPI takes a third of a second and may need ssh, so a lone rank does without it. */
static MPI_Comm start_mpi_if_launched(void) {
    const long ranks = launched_ranks();
    if (ranks == 1 || (ranks == 0 && !getenv("PMIX_RANK"))) return MPI_COMM_NULL;
    int granted = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    return MPI_COMM_WORLD;
}

static char temporary_paths[2][PATH_MAX + 32];

static void remove_temporaries(int signal_number) {
    for (size_t i = 0; i < 2; i++) unlink(temporary_paths[i]);
    raise(signal_number);
}

static void remove_temporaries_on_signals(const cli_run *run) {
    const barge_output *outputs[] = {run->output, run->report};
    for (size_t i = 0; i < 2; i++)
        if (outputs[i])
            snprintf(temporary_paths[i], sizeof temporary_paths[i], "%s", barge_output_temporary_path(outputs[i]));
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction previous, action = {.sa_handler = remove_temporaries, .sa_flags = (int)SA_RESETHAND};
        if (sigaction(signals[i], NULL, &previous) == 0 && previous.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an ordinary write error */
}

static barge_simd simd_from_environment(barge_error *usage) {
    static const char *const names[] = {[BARGE_SIMD_BEST] = "",
                                        [BARGE_SIMD_PLAIN] = "plain",
                                        [BARGE_SIMD_AVX2] = "avx2",
                                        [BARGE_SIMD_AVX512] = "avx512"};
    const char *wanted = getenv("BARGE_SIMD");
    for (barge_simd simd = BARGE_SIMD_BEST; simd <= BARGE_SIMD_AVX512; simd++)
        if (!wanted || strcmp(wanted, names[simd]) == 0) return simd;
    *usage = (barge_error){BARGE_ERROR_ARGUMENT, "BARGE_SIMD must be plain, avx2 or avx512"};
    return BARGE_SIMD_BEST;
}

static barge_status open_outputs(const cli_command *command, cli_run *run) {
    const cli_settings *settings = &run->settings;
    const size_t inputs = command->groups & CLI_INPUT ? settings->operand_count : 0;
    barge_status status = barge_output_open(run->context, settings->output, settings->operands, inputs, &run->output);
    if (status == BARGE_OK && settings->report)
        status = barge_output_open(run->context, settings->report, settings->operands, inputs, &run->report);
    if (status != BARGE_OK) return status;
    if (run->report && barge_output_same_file(run->output, run->report))
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "--report and -o name the same file");
    return barge_agree(run->context, command->name);
}

static barge_status run_command(const cli_command *command, cli_run *run) {
    const cli_settings *settings = &run->settings;
    const bool speaks = barge_rank(run->context) == 0;
    if (launched_ranks() > barge_ranks(run->context))
        barge_fail(run->context, BARGE_ERROR_LIMIT,
                   "the launcher started %ld tasks that MPI does not connect; use mpirun, or srun --mpi=pmix",
                   launched_ranks());
    if (!settings->help && !settings->version) command->check(run->context, settings);
    barge_status status = barge_agree(run->context, command->name);
    if (status != BARGE_OK) return status;
    if (speaks && settings->help) {
        printf("Usage: %s %s\n\n%s\n\nOptions:\n", command->name, command->usage, command->description);
        cli_options_print(command->groups);
    } else if (speaks && settings->version) {
        printf("%s (Barge) %s\n", command->name, barge_version());
    }
    if (settings->help || settings->version) return BARGE_OK;

    status = open_outputs(command, run);
    if (status == BARGE_OK) {
        remove_temporaries_on_signals(run);
        if (speaks && !settings->quiet) cli_progress_enable();
        status = command->run(run);
    }
    barge_output_destroy(run->output);
    barge_output_destroy(run->report);
    return status;
}

int cli_main(const cli_command *command, int count, char **arguments) {
    cli_run run = {.started = barge_seconds()};
    MPI_Comm world = start_mpi_if_launched();
    barge_error usage = {0}, error = {0};
    const bool parsed = cli_options_parse(count, arguments, command->groups, &run.settings, &usage);
    const barge_context_options options = {.threads = parsed ? (int)run.settings.threads.value : 1,
                                           .simd = simd_from_environment(&usage),
                                           .progress = cli_progress_show};
    barge_status status = barge_context_create(world, &options, &run.context, &error);
    if (status == BARGE_OK) {
        barge_fail(run.context, usage.status, "%s", usage.message);
        status = run_command(command, &run);
    }

    int rank = 0;
    if (world != MPI_COMM_NULL) MPI_Comm_rank(world, &rank);
    cli_progress_clear();
    /* Only this rank may know of a transport error. */
    if (status != BARGE_OK && (rank == 0 || status == BARGE_ERROR_TRANSPORT))
        fprintf(stderr, "%s: %s%s\n", command->name, run.context ? barge_context_message(run.context) : error.message,
                status == BARGE_ERROR_NOT_CONVERGED ? command->not_converged_advice : "");
    if (status == BARGE_ERROR_TRANSPORT) MPI_Abort(world, EXIT_RUN_TIME);
    barge_context_destroy(run.context);
    if (world != MPI_COMM_NULL) MPI_Finalize();
    return exit_code(status);
}

void cli_say(const cli_run *run, const char *format, ...) {
    if (run->settings.quiet || barge_rank(run->context) != 0) return;
    cli_progress_clear();
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s\n", line);
}

cli_phrase cli_counted(uint64_t count, const char *one, const char *many) {
    char digits[BARGE_INTEGER_DIGITS];
    const char *end = barge_format_integer(digits, count);
    cli_phrase phrase;
    size_t length = 0;
    for (const char *digit = digits; digit < end; digit++) {
        if (digit > digits && (end - digit) % 3 == 0) phrase.text[length++] = ',';
        phrase.text[length++] = *digit;
    }
    snprintf(phrase.text + length, sizeof phrase.text - length, " %s", count == 1 ? one : many);
    return phrase;
}
