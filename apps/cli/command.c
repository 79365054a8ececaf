#include <cli/job.h>

#include "help.h"
#include "launch.h"
#include "progress.h"
#include "runtime/runtime.h"
#include "signals.h"
#include "util/util.h"

#include <barge/memory.h>
#include <barge/run.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* The checkpoint is tried as an output too, since it must not replace any other file of the run. */
static barge_status open_outputs(const cli_command *command, cli_run *run) {
    const cli_settings *settings = &run->settings;
    const char *const others[] = {settings->vertices, settings->personalize, settings->start,
                                  cli_partitioner(settings) == barge_partition_file ? settings->partition : NULL};
    const size_t operands = command->groups & CLI_INPUT ? settings->operand_count : 0, count = operands + 4;
    const char **inputs = barge_allocate(run->context, count, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++)
        inputs[i] = i < operands ? settings->operands[i] : others[i - operands];
    barge_output *saved = NULL;
    barge_status status = barge_output_open(run->context, settings->output, inputs, count, &run->output);
    if (status == BARGE_OK && settings->report)
        status = barge_output_open(run->context, settings->report, inputs, count, &run->report);
    if (status == BARGE_OK && settings->checkpoint)
        status = barge_output_open(run->context, settings->checkpoint, inputs, count, &saved);
    barge_free(inputs);
    if (status != BARGE_OK) return status;
    if (run->report && barge_output_same_file(run->output, run->report))
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "--report and -o name the same file");
    if (saved &&
        (barge_output_same_file(run->output, saved) || (run->report && barge_output_same_file(run->report, saved))))
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "--checkpoint names the same file as -o or --report");
    barge_output_destroy(saved);
    const barge_checkpoint_options options = {settings->checkpoint_every.value, cli_is_told_to_stop, NULL};
    return settings->checkpoint ? barge_checkpoint_open(run->context, settings->checkpoint, &options, &run->checkpoint)
                                : barge_agree(run->context, command->name);
}

typedef struct invocation {
    const cli_command *command;
    cli_run run;
    barge_error usage;
} invocation;

static bool only_describes(const cli_settings *settings) {
    return settings->help || settings->version || settings->manual || settings->completion;
}

static barge_status run_command(barge_context *context, void *user) {
    invocation *call = user;
    const cli_command *command = call->command;
    cli_run *run = &call->run;
    run->context = context;
    barge_fail(context, call->usage.status, "%s", call->usage.message);
    const cli_settings *settings = &run->settings;
    const bool speaks = barge_rank(run->context) == 0;
    if (!only_describes(settings)) command->check(run->context, settings);
    barge_status status = barge_agree(run->context, command->name);
    if (status == BARGE_OK) status = cli_check_same_arguments(run);
    if (status != BARGE_OK) return status;
    if (speaks && only_describes(settings)) cli_describe(command, settings);
    if (only_describes(settings)) return BARGE_OK;

    status = open_outputs(command, run);
    if (status == BARGE_OK) status = cli_check_binding(run);
    if (status == BARGE_OK) {
        cli_signals_guard(run);
        if (speaks && !settings->quiet) cli_progress_enable();
        if (settings->device.value == BARGE_DEVICE_GPU && !command->can_use_gpu)
            cli_say(run, "%s runs on the CPU, whatever --device says.", command->name);
        status = command->run(run);
    }
    barge_checkpoint_close(run->checkpoint, status == BARGE_OK);
    barge_output_destroy(run->output);
    barge_output_destroy(run->report);
    return status;
}

static void print_error(const barge_error *error, void *user) {
    const cli_command *command = ((const invocation *)user)->command;
    cli_progress_clear();
    cli_remove_temporaries();
    fprintf(stderr, "%s: %s%s\n", command->name, error->message,
            error->status == BARGE_ERROR_NOT_CONVERGED ? command->not_converged_advice : "");
}

int cli_main(const cli_command *command, int count, char **arguments) {
    for (const cli_command *const *sub = command->subcommands; count > 1 && sub && *sub; sub++)
        if (strcmp(arguments[1], strchr((*sub)->name, ' ') + 1) == 0) return cli_main(*sub, count - 1, arguments + 1);
    invocation call = {command, .run = {.started = barge_seconds()}};
    const bool parsed = cli_options_parse(count, arguments, command->groups, &call.run.settings, &call.usage);
    const cli_settings *settings = &call.run.settings;
    const bool chooses_device = parsed && command->can_use_gpu && !only_describes(settings);
    const barge_context_options options = {.threads = parsed ? (int)settings->threads.value : 1,
                                           .simd = simd_from_environment(&call.usage),
                                           .progress = cli_progress_show,
                                           .timeout = parsed ? settings->timeout.value : 0,
                                           .device =
                                               chooses_device ? (barge_device)settings->device.value : BARGE_DEVICE_CPU,
                                           .transport = (barge_transport)settings->transport.value};
    return exit_code(barge_run(&options, run_command, &call, print_error));
}

void cli_say(const cli_run *run, const char *format, ...) {
    if (run->settings.quiet || barge_rank(run->context) != 0) return;
    cli_progress_clear();
    char line[2048];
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
