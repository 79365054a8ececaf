/* Calls NCCL through pointers from dlsym. */
#include "nccl_link.h"
#include "deadline.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/launch.h>
#include <barge/exchange.h>

#include <dlfcn.h>
#include <nccl.h>
#include <string.h>

#define FOR_NCCL_CALLS(each)                                                                                           \
    each(ncclGetVersion) each(ncclGetUniqueId) each(ncclCommInitRankConfig) each(ncclCommGetAsyncError)                \
        each(ncclGroupStart) each(ncclGroupEnd) each(ncclSend) each(ncclRecv) each(ncclCommDestroy)                    \
            each(ncclCommAbort) each(ncclGetErrorString)

/* Before this, a call that does not block keeps its job in the calling thread's own storage, so the thread must outlive
 * the job, and no other may abort it. */
enum { OLDEST_VERSION = NCCL_VERSION(2, 27, 0) };

struct nccl_link {
    barge_context *context;
    int ordinal; /* of the GPU */
    ncclComm_t communicator;
    char problem[160]; /* empty so far */
    bool ends_in_order;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member
#define DECLARE_CALL(name) __typeof__(name) *name;
    FOR_NCCL_CALLS(DECLARE_CALL)
};

static bool find(void *library, const char *name, void *function) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

nccl_link *barge_nccl_load(barge_context *context, bool is_required) {
    nccl_link *link = barge_allocate_zeroed(context, 1, sizeof *link);
    /* It stays loaded, since it has threads and handlers of its own. */
    void *library = link ? dlopen("libnccl.so.2", RTLD_NOW | RTLD_LOCAL) : NULL;
    int version = 0;
#define FIND_CALL(name) &&find(library, #name, &link->name)
    if (library FOR_NCCL_CALLS(FIND_CALL) && link->ncclGetVersion(&version) == ncclSuccess &&
        version >= OLDEST_VERSION) {
        link->context = context;
        link->ordinal = barge_gpu_describe(context).ordinal;
        return link;
    }
    if (is_required)
        barge_fail(context, BARGE_ERROR_LIMIT,
                   "rank %d, on %s, cannot load libnccl.so.2 of version 2.27 or later; install it, or use the MPI "
                   "transport",
                   context->rank, context->placement.host);
    barge_free(link);
    return NULL;
}

static bool succeeded(nccl_link *link, ncclResult_t code) {
    if (code == ncclSuccess || code == ncclInProgress) return true;
    if (!link->problem[0]) BARGE_APPEND(link->problem, "%s; NCCL_DEBUG=WARN says more", link->ncclGetErrorString(code));
    return false;
}

const char *barge_nccl_problem(const nccl_link *link) { return link->problem; }

barge_status barge_nccl_connect(nccl_link *link) {
    barge_context *context = link->context;
    struct {
        ncclUniqueId place;
        bool is_known;
    } meeting = {0};
    if (context->rank == 0) meeting.is_known = succeeded(link, link->ncclGetUniqueId(&meeting.place));
    BARGE_TRY(barge_broadcast(context, 0, &meeting, sizeof meeting));
    if (!meeting.is_known) return BARGE_OK; /* rank 0's next poll tells */
    ncclConfig_t settings = NCCL_CONFIG_INITIALIZER;
    settings.blocking = 0;
    succeeded(link, link->ncclCommInitRankConfig(&link->communicator, context->ranks, meeting.place, context->rank,
                                                 &settings));
    return BARGE_OK;
}

nccl_progress barge_nccl_poll(nccl_link *link) {
    ncclResult_t code = ncclInProgress;
    if (link->communicator && succeeded(link, link->ncclCommGetAsyncError(link->communicator, &code)))
        succeeded(link, code);
    if (link->problem[0]) return NCCL_HAS_FAILED;
    return code == ncclSuccess ? NCCL_IS_READY : NCCL_IS_BUSY;
}

void barge_nccl_exchange(nccl_link *link, const char *send, const uint64_t *send_starts, char *receive,
                         const uint64_t *receive_starts, size_t size, void *stream) {
    barge_context *context = link->context;
    if (!succeeded(link, link->ncclGroupStart())) return;
    for (int peer = 0; peer < context->ranks; peer++) {
        const size_t outgoing = (send_starts[peer + 1] - send_starts[peer]) * size;
        const size_t incoming = (receive_starts[peer + 1] - receive_starts[peer]) * size;
        if (peer == context->rank) continue;
        if (outgoing > 0)
            succeeded(link, link->ncclSend(send + send_starts[peer] * size, outgoing, ncclChar, peer,
                                           link->communicator, stream));
        if (incoming > 0)
            succeeded(link, link->ncclRecv(receive + receive_starts[peer] * size, incoming, ncclChar, peer,
                                           link->communicator, stream));
        if (outgoing > 0) barge_count_message(context, peer, outgoing);
    }
    succeeded(link, link->ncclGroupEnd());
}

/* These two calls block, whatever the communicator's settings. */
static void *end_communicator(void *state) {
    const nccl_link *link = state;
    cudaSetDevice(link->ordinal); /* or this new thread would open a context on GPU 0 */
    (link->ends_in_order ? link->ncclCommDestroy : link->ncclCommAbort)(link->communicator);
    return NULL;
}

void barge_nccl_close(nccl_link *link, bool in_order, double seconds) {
    if (link && link->communicator) {
        link->ends_in_order = in_order;
        pthread_t ender;
        if (!barge_thread_start(&ender, end_communicator, link))
            end_communicator(link);
        else if (!barge_join_within(ender, seconds))
            return;
    }
    barge_free(link);
}
