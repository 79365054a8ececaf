/* Signal handlers, standard output and the state of rand() belong to the whole process. Saving and restoring them
 * around a call would still take them from the host's other threads meanwhile, so the call gets a process of its own.
 * The child reports through shared memory, since a host that reaps or ignores children would take its exit status. */
#include "isolate.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Another thread may hold the lock of rand() or atexit() at the fork, and in the child nobody would release it. So the
 * child takes each under a timer, and one that the timer ends is started again. */
enum { LOCK_MICROSECONDS = 50000, MOST_STARTS = 200 };

typedef enum child_stage { STARTING, RUNNING, RETURNED } child_stage;

typedef struct child_report {
    child_stage stage;
    int code;
    _Alignas(max_align_t) char result[];
} child_report;

/* Runs first if the function calls exit(), and so keeps the host's own exit handlers from running twice. */
static void leave_at_once(void) { _exit(EXIT_FAILURE); }

/* The child starts with all signals blocked, and unblocks only these, without the host's handlers. */
static void accept_own_signals(void) {
    const int signals[] = {SIGABRT, SIGALRM, SIGTERM};
    sigset_t accepted;
    sigemptyset(&accepted);
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        signal(signals[i], SIG_DFL);
        sigaddset(&accepted, signals[i]);
    }
    sigprocmask(SIG_UNBLOCK, &accepted, NULL);
}

_Noreturn static void be_child(pid_t parent, isolated_fn *function, const void *user, child_report *report) {
    /* The host decides what a signal to its process group means. If that ends it, the child ends too. */
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) leave_at_once();
    accept_own_signals();

    close(STDOUT_FILENO);
    close(STDERR_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, 0, ~0U, 0);
#endif

    int32_t random_state[32];
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = LOCK_MICROSECONDS}, NULL);
    initstate(1, (char *)random_state, sizeof random_state);
    atexit(leave_at_once);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);

    report->stage = RUNNING;
    report->code = function(report->result, user);
    report->stage = RETURNED;
    _exit(EXIT_SUCCESS);
}

/* Returns 0 once the child has ended, or why there is none. `*ending` stays as it is if the host reaped the child. */
static int run_child(isolated_fn *function, const void *user, child_report *report, int *ending) {
    const pid_t parent = getpid();
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t child = fork();
    if (child == 0) be_child(parent, function, user, report);
    const int error = child < 0 ? errno : 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, ending, 0));
    return error;
}

static void explain_ending(barge_context *context, const char *name, int ending) {
    const int rank = barge_rank(context);
    if (!WIFSIGNALED(ending))
        barge_fail(context, BARGE_ERROR_LIMIT, "%s stopped without a result on rank %d", name, rank);
    else if (WTERMSIG(ending) == SIGKILL)
        barge_fail(context, BARGE_ERROR_MEMORY, "%s was killed on rank %d, probably for lack of memory", name, rank);
    else
        barge_fail(context, BARGE_ERROR_LIMIT, "%s was ended by signal %d on rank %d", name, WTERMSIG(ending), rank);
}

bool barge_run_isolated(barge_context *context, const char *name, isolated_fn *function, const void *user, void *result,
                        size_t bytes, int *code) {
    const size_t report_bytes = sizeof(child_report) + bytes;
    child_report *report = mmap(NULL, report_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (report == MAP_FAILED) {
        barge_fail(context, BARGE_ERROR_MEMORY, "out of memory on rank %d, for %s", barge_rank(context), name);
        return false;
    }
    int error = 0;
    int ending = 0;
    for (int start = 0; start < MOST_STARTS; start++) {
        error = run_child(function, user, report, &ending);
        if (error != 0 || report->stage != STARTING) break;
    }
    const bool has_returned = report->stage == RETURNED;
    if (has_returned) {
        *code = report->code;
        memcpy(result, report->result, bytes);
    } else if (error != 0) {
        barge_fail(context, error == ENOMEM ? BARGE_ERROR_MEMORY : BARGE_ERROR_LIMIT,
                   "rank %d cannot start a process for %s: %s", barge_rank(context), name, strerror(error));
    } else {
        explain_ending(context, name, ending);
    }
    munmap(report, report_bytes);
    return has_returned;
}
