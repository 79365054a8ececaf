#include "signals.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

static char temporary_paths[2][PATH_MAX + 32];
static atomic_bool is_held;
static atomic_int held_signal;

void cli_remove_temporaries(void) {
    for (size_t i = 0; i < 2; i++) unlink(temporary_paths[i]);
}

static void handle(int number) {
    if (is_held && (number == SIGTERM || number == SIGUSR1 || (number == SIGINT && held_signal == 0))) {
        held_signal = number;
        return;
    }
    cli_remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

void cli_signals_guard(const cli_run *run) {
    const barge_output *outputs[] = {run->output, run->report};
    for (size_t i = 0; i < 2; i++)
        if (outputs[i])
            snprintf(temporary_paths[i], sizeof temporary_paths[i], "%s", barge_output_temporary_path(outputs[i]));
    const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGUSR1};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction previous, action = {.sa_handler = handle, .sa_flags = SA_RESTART};
        if (sigaction(signals[i], NULL, &previous) == 0 && previous.sa_handler == SIG_DFL)
            sigaction(signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an ordinary write error */
}

void cli_signals_hold(void) { is_held = true; }

void cli_signals_let_go(bool was_obeyed) {
    is_held = was_obeyed;
    if (held_signal != 0 && !was_obeyed) raise(held_signal);
}

bool cli_is_told_to_stop(void *user BARGE_UNUSED) { return held_signal != 0; }
