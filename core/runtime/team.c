/* Chooses the team of threads for each parallel region.
 *
 * GNU OpenMP waits by spinning, for several milliseconds, and only the environment at the start of the process can
 * change that. Spinning is the fastest way while every thread has a core. Once one has not, the others spin away their
 * time slices, and a barrier takes milliseconds in place of a microsecond. So short regions get only as many threads as
 * can run at once, and small jobs get none. */
#include "runtime.h"

#include <barge/detail/check.h>

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Work is counted in simple operations, of about a nanosecond each. */
enum {
    /* Less is done before a team has passed its two barriers. */
    LEAST_TEAM_WORK = 1 << 15,
    /* The threads are started for one region of this size, or once smaller ones have added up to a few milliseconds. A
     * job that ends sooner would gain less than they cost it and its neighbours. */
    STARTING_WORK = 1 << 20,
    STARTING_TOTAL_WORK = 1 << 23,
    /* From this much for each thread, a region outlasts several time slices. Then all threads run even on a busy
     * machine, where each of them earns its share of a core. */
    LONG_WORK = 1 << 24
};

/* The load is judged over at least a time slice, and so rarely that reading it takes about 3% of the time at most. */
static const double least_look_seconds = 4e-3, look_seconds_per_thread = 2.5e-4;

/* After a fork, GNU OpenMP would wait for ever for threads that only the parent has. Each thread keeps its own pool of
 * them, so only the one that forked is affected. */
static _Thread_local bool forks_beside_threads, has_lost_its_pool;

static void before_fork(void) {
    const nlink_t links_with_one_thread = 3;
    struct stat threads;
    forks_beside_threads = stat("/proc/self/task", &threads) != 0 || threads.st_nlink != links_with_one_thread;
}

static void in_forked_child(void) { has_lost_its_pool |= forks_beside_threads; }

/* This cannot wait for the first context, since the program's own parallel regions fill the same pool. */
__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(before_fork, NULL, in_forked_child); }

/* OpenMP ignores a value that is empty or not a positive number, and would then take every core of the host. */
static bool environment_sets_threads(void) {
    const char *value = getenv("OMP_NUM_THREADS");
    return value && strtol(value, NULL, 10) > 0;
}

void barge_team_init(barge_context *context, int fair_share) {
    int threads = context->options.threads;
    if (threads == 0 && environment_sets_threads()) threads = omp_get_max_threads();
    context->team = (team_state){.follows_load = threads == 0, .may_change = true, .widest = 1};
    if (threads == 0) threads = fair_share;
    if (threads > BARGE_MAX_THREADS) threads = BARGE_MAX_THREADS;
    context->options.threads = has_lost_its_pool ? 1 : threads;
}

bool barge_threads_were_chosen(const barge_context *context) { return !context->team.follows_load; }

/* Moves the calling thread to any other core that it may use, without binding it there. */
static void leave_core(int core) {
    cpu_set_t allowed;
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t others = allowed;
    CPU_CLR((size_t)core, &others);
    if (sched_setaffinity(0, sizeof others, &others) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

/* Linux often queues a new thread on its creator's core, where it waits 10 ms for the creator to stop spinning. GNU
 * OpenMP hardly spins while it has more threads than cores, so a team that fills the machine starts with one to spare,
 * which the next region ends. Threads that landed beside their creator then move. */
static void start_threads(int size) {
    const int home = sched_getcpu();
#pragma omp parallel num_threads(size == omp_get_num_procs() ? size + 1 : size)
    if (omp_get_thread_num() != 0 && sched_getcpu() == home) leave_core(home);
}

static void look_at_load(team_state *team, int threads) {
    barge_load load = {.now = barge_seconds(), .widest = team->widest};
    if (load.now < team->next_look) return;
    load.idle_cores = barge_host_idle_cores("");
    const barge_thread_times before = team->times;
    team->times = barge_host_thread_times("");
    const double queued = team->times.queued - before.queued;
    const double running = team->times.running - before.running;
    /* A thread that ends takes its times with it. */
    if (queued > 0 && running > 0) load.queued_share = queued / (queued + running);

    if (team->fitting.most == 0)
        team->fitting = barge_team_size_first(threads, load);
    else
        barge_team_size_adjust(&team->fitting, load);
    team->widest = 1;
    team->next_look = load.now + least_look_seconds + look_seconds_per_thread * team->times.threads;
}

static int size_for(const team_state *team, int threads, uint64_t work) {
    if (!team->follows_load) return threads;
    if (work < STARTING_WORK && !team->is_worthwhile) return 1;
    const int fitting = team->fitting.size > 1 ? team->fitting.size : 1;
    return work / (uint64_t)fitting >= LONG_WORK ? threads : fitting;
}

int barge_workers(const barge_context *context, uint64_t work) {
    return work < LEAST_TEAM_WORK ? 1 : context->options.threads;
}

int barge_team(const barge_context *context, uint64_t work) {
    const int threads = barge_workers(context, work);
    if (threads == 1 || has_lost_its_pool) return 1;
    team_state *team = (team_state *)&context->team;
    if (omp_in_parallel()) return size_for(team, threads, work);

    if (team->follows_load && team->may_change) {
        team->is_worthwhile |= team->is_started || team->work_offered >= STARTING_TOTAL_WORK;
        look_at_load(team, threads);
    }
    team->may_change = false;
    team->work_offered += work;

    const int size = size_for(team, threads, work);
    if (size > team->widest) team->widest = size;
    if (size > 1 && !team->is_started) {
        start_threads(size);
        team->is_started = true;
    }
    return size;
}

int barge_full_team(const barge_context *context) {
    return barge_team(context, (uint64_t)LONG_WORK * BARGE_MAX_THREADS);
}

void barge_deal(const barge_context *context, uint64_t work, uint64_t count, uint64_t run, barge_item_fn *function,
                void *user) {
    BARGE_ASSERT(run > 0);
    const int workers = barge_workers(context, work);
#pragma omp parallel for schedule(static, 1) num_threads(barge_team(context, work))
    for (int worker = 0; worker < workers; worker++)
        for (uint64_t first = (uint64_t)worker * run; first < count; first += (uint64_t)workers * run)
            for (uint64_t item = first; item < count && item - first < run; item++) function(worker, item, user);
}
