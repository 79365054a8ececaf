/* The life of a command: parse the arguments, start the ranks, check the settings, open the outputs, do the work, and
 * end with one message. Wrong usage is reported only once the ranks have started, so that it is printed once. */
#include "command.h"

#include "help.h"
#include "hints.h"
#include "job.h"
#include "launch.h"
#include "progress.h"
#include "signals.h"
#include "table.h"

#include "gpu/gpu.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/memory.h>
#include <barge/run.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_RUN_TIME = 1, EXIT_USAGE = 2, EXIT_INPUT = 3, EXIT_NOT_CONVERGED = 4 };

typedef struct invocation {
    const cli_command *command;
    char name[64];     /* as it was called, such as "barge bfs" */
    barge_error usage; /* what is wrong with the arguments, if anything */
    cli_run run;
    char summary[CLI_SUMMARY_BYTES];
} invocation;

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
    if (!wanted) return BARGE_SIMD_BEST;
    for (barge_simd simd = BARGE_SIMD_BEST; simd <= BARGE_SIMD_AVX512; simd++)
        if (strcmp(wanted, names[simd]) == 0) return simd;
    cli_refuse(usage, "BARGE_SIMD must be plain, avx2 or avx512");
    return BARGE_SIMD_BEST;
}

/* Opens `path` as an output, which must be none of the files that the command reads. */
static barge_status open_output(const invocation *call, const char *path, barge_output **output) {
    const cli_settings *settings = &call->run.settings;
    const char *partition_file = cli_partitioner(settings) == barge_partition_file ? settings->partition : NULL;
    const char *const named_by_options[] = {settings->vertices, settings->personalize, settings->start,
                                            settings->queries,  settings->only,        partition_file};
    const size_t operands = call->command->groups & CLI_INPUT ? settings->operand_count : 0;
    const size_t count = operands + sizeof named_by_options / sizeof *named_by_options;
    BARGE_SCOPED const char **inputs = barge_allocate(call->run.context, count, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++)
        inputs[i] = i < operands ? settings->operands[i] : named_by_options[i - operands];
    return barge_output_open(call->run.context, path, inputs, count, output);
}

/* The checkpoint is tried as an output too, since it must not replace any other file of the run. */
static barge_status open_checkpoint(invocation *call) {
    cli_run *run = &call->run;
    barge_output *trial = NULL;
    BARGE_TRY(open_output(call, run->settings.checkpoint, &trial));
    if (barge_output_same_file(run->output, trial) || (run->report && barge_output_same_file(run->report, trial)))
        barge_fail(run->context, BARGE_ERROR_ARGUMENT, "--checkpoint names the same file as -o or --report");
    barge_output_destroy(trial);
    const barge_checkpoint_options options = {.seconds = run->settings.checkpoint_every.value,
                                              .should_stop = cli_is_told_to_stop};
    return barge_checkpoint_open(run->context, run->settings.checkpoint, &options, &run->checkpoint);
}

static barge_status open_outputs(invocation *call) {
    cli_run *run = &call->run;
    BARGE_TRY(open_output(call, run->settings.output, &run->output));
    if (call->command->content)
        barge_output_check_content(run->output, call->command->content);
    else
        barge_output_check_table(run->output, cli_table_format(&run->settings));
    if (run->settings.report) {
        BARGE_TRY(open_output(call, run->settings.report, &run->report));
        barge_output_check_content(run->report, CONTENT_JSON);
        if (barge_output_same_file(run->output, run->report))
            barge_fail(run->context, BARGE_ERROR_ARGUMENT, "--report and -o name the same file");
    }
    if (run->settings.checkpoint) BARGE_TRY(open_checkpoint(call));
    return barge_agree(run->context, call->name);
}

static bool only_describes(const cli_settings *settings) {
    return settings->help || settings->version || settings->manual || settings->completion;
}

static void describe(const invocation *call) {
    const cli_settings *settings = &call->run.settings;
    if (settings->help)
        cli_print_help(call->command, call->name);
    else if (settings->version)
        printf("%s (Barge) %s\n", call->name, barge_version());
    else if (settings->manual)
        cli_print_manual(call->command, call->name);
    else
        cli_print_completion(call->command, call->name);
}

/* Leaves the outputs for the caller to close. */
static barge_status do_work(invocation *call) {
    cli_run *run = &call->run;
    BARGE_TRY(open_outputs(call));
    BARGE_TRY(cli_check_binding(run));
    cli_signals_guard(run);
    if (barge_rank(run->context) == 0 && !run->settings.quiet) cli_progress_enable();
    if (run->settings.device.value == BARGE_DEVICE_GPU && !call->command->can_use_gpu)
        cli_say(run, "%s runs on the CPU, whatever --device says.", call->name);
    const char *fallback = barge_gpu_fallback_reason(run->context);
    if (fallback) cli_say(run, "The GPUs exchange values through MPI, since %s.", fallback);
    return call->command->run(run);
}

static barge_status run_command(barge_context *context, void *user) {
    invocation *call = user;
    cli_run *run = &call->run;
    run->context = context;
    if (call->usage.status != BARGE_OK)
        barge_fail(context, call->usage.status, "%s", call->usage.message);
    else if (!only_describes(&run->settings))
        call->command->check(context, &run->settings);
    BARGE_TRY(barge_agree(context, call->name));
    BARGE_TRY(cli_check_same_arguments(run));
    if (only_describes(&run->settings)) {
        if (barge_rank(context) == 0) describe(call);
        return BARGE_OK;
    }
    const barge_status status = do_work(call);
    barge_checkpoint_close(run->checkpoint, status == BARGE_OK);
    barge_output_destroy(run->output);
    barge_output_destroy(run->report);
    return status;
}

static void print_error(const barge_error *error, void *user) {
    const invocation *call = user;
    cli_progress_clear();
    cli_remove_temporaries();
    const char *advice = error->status == BARGE_ERROR_NOT_CONVERGED ? call->command->not_converged_advice : NULL;
    fprintf(stderr, "%s: %s%s\n", call->name, error->message, advice ? advice : "");
}

static bool choose_subcommand(invocation *call, const char *word) {
    for (const cli_command *const *sub = call->command->subcommands; *sub; sub++) {
        if (strcmp(word, (*sub)->name) != 0) continue;
        call->command = *sub;
        BARGE_APPEND(call->name, " %s", word);
        return true;
    }
    return cli_refuse_command(&call->usage, word, call->command);
}

/* Chooses the command and fills its settings. False for wrong usage. */
static bool parse(invocation *call, int count, char **arguments) {
    cli_settings *settings = &call->run.settings;
    const char *first = count > 1 ? arguments[1] : NULL;
    const bool asks_for_help = first && strcmp(first, "help") == 0;
    const bool names_subcommand = call->command->subcommands && first && first[0] != '-' && !asks_for_help;
    if (names_subcommand && !choose_subcommand(call, first)) return false;
    const int skipped = names_subcommand ? 1 : 0;
    const bool is_parsed =
        cli_options_parse(count - skipped, arguments + skipped, call->command->groups, settings, &call->usage);
    if (!call->command->subcommands) return is_parsed;

    /* Without a subcommand in front, a program can only describe itself or one of them. */
    settings->help |= asks_for_help;
    if (!only_describes(settings)) return cli_refuse_command(&call->usage, NULL, call->command);
    for (size_t i = 0; is_parsed && i < settings->operand_count; i++)
        if (strcmp(settings->operands[i], "help") != 0) return choose_subcommand(call, settings->operands[i]);
    return is_parsed;
}

int cli_main(const cli_command *command, int count, char **arguments) {
    invocation call = {.command = command, .run = {.started = barge_seconds()}};
    call.run.summary = call.summary;
    BARGE_APPEND(call.name, "%s", command->name);
    const cli_settings *settings = &call.run.settings;
    barge_context_options options = {.threads = 1, .progress = cli_progress_show, .device = BARGE_DEVICE_CPU};
    if (parse(&call, count, arguments) && !only_describes(settings)) {
        options.threads = (int)settings->threads.value;
        options.timeout = settings->timeout.value;
        options.transport = (barge_transport)settings->transport.value;
        if (call.command->can_use_gpu) options.device = (barge_device)settings->device.value;
    }
    options.simd = simd_from_environment(&call.usage);
    return exit_code(barge_run(&options, run_command, &call, print_error));
}
