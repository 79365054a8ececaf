/* Signals are the process's, so the library leaves them to the commands. */
#include "signals.h"

#include "stored/stored.h"
#include "write/write.h"

#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* All that end a process from outside, and that a user, a terminal, a limit or a batch system sends. */
static const int ending_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE,   SIGALRM, SIGTERM,
                                     SIGUSR1, SIGUSR2, SIGXCPU, SIGVTALRM, SIGPROF};

/* Copies, since a handler may run on any thread, while the originals are being freed. */
enum { OF_OUTPUT, OF_REPORT, OF_CHECKPOINT, TEMPORARIES };
static char temporary_paths[TEMPORARIES][2 * PATH_MAX];

static const barge_checkpoint *checkpoint;
static atomic_bool is_held;
static atomic_int held_signal;

static void remember(size_t which, const char *path) {
    snprintf(temporary_paths[which], sizeof temporary_paths[which], "%s", path);
}

void cli_remove_temporaries(void) {
    for (size_t i = 0; i < TEMPORARIES; i++) unlink(temporary_paths[i]);
}

/* Batch systems send the first four as a warning, and a lost terminal sends the fifth. A second Ctrl-C means now. */
static bool leaves_time_to_save(int number) {
    return number == SIGTERM || number == SIGUSR1 || number == SIGUSR2 || number == SIGXCPU || number == SIGHUP ||
           (number == SIGINT && held_signal == 0);
}

static void handle(int number) {
    if (is_held && leaves_time_to_save(number)) {
        held_signal = number;
        return;
    }
    cli_remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

void cli_signals_guard(const cli_run *run) {
    if (run->output) remember(OF_OUTPUT, barge_output_temporary_path(run->output));
    if (run->report) remember(OF_REPORT, barge_output_temporary_path(run->report));
    checkpoint = run->checkpoint;
    const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) {
        /* One that is ignored, as under nohup, or that another library handles, stays so. But MPICH takes SIGUSR1 only
         * to carry on without a dead rank, which Barge never does, and it would swallow a batch system's warning. */
        struct sigaction previous;
        if (sigaction(ending_signals[i], NULL, &previous) != 0 || previous.sa_handler == SIG_IGN) continue;
        if (previous.sa_handler == SIG_DFL || ending_signals[i] == SIGUSR1) sigaction(ending_signals[i], &action, NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an ordinary write error */
}

void cli_signals_hold(void) { is_held = true; }

void cli_signals_let_go(bool was_obeyed) {
    is_held = was_obeyed;
    if (held_signal != 0 && !was_obeyed) raise(held_signal);
}

bool cli_is_told_to_stop(void *user BARGE_UNUSED) {
    /* The checkpoint asks this before it saves, and each save has a temporary file of its own. */
    if (checkpoint) remember(OF_CHECKPOINT, barge_checkpoint_temporary_path(checkpoint));
    return held_signal != 0;
}
