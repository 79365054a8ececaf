/* Calls NCCL through pointers from dlsym, and turns its errors into the context's. */
#include "state.h"
#include "util/util.h"

#include <dlfcn.h>
#include <nccl.h>
#include <string.h>

#define FOR_NCCL_CALLS(each)                                                                                           \
    each(ncclGetVersion) each(ncclGetUniqueId) each(ncclCommInitRankConfig) each(ncclCommGetAsyncError)                \
        each(ncclGroupStart) each(ncclGroupEnd) each(ncclSend) each(ncclRecv) each(ncclCommFinalize)                   \
            each(ncclCommDestroy) each(ncclCommAbort) each(ncclGetErrorString)

struct nccl_link {
    barge_context *context;
    ncclUniqueId meeting;
    ncclComm_t communicator;
    ncclResult_t connecting;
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
        version >= NCCL_VERSION(2, 14, 0)) {
        link->context = context;
        return link;
    }
    if (is_required)
        barge_fail(context, BARGE_ERROR_LIMIT,
                   "rank %d, on %s, cannot load libnccl.so.2 of version 2.14 or later; install it, or use the MPI "
                   "transport",
                   context->rank, context->placement.host);
    barge_free(link);
    return NULL;
}

static bool succeeded(const nccl_link *link, ncclResult_t code, const char *doing) {
    if (code == ncclSuccess || code == ncclInProgress) return true;
    char reason[256] = "";
    BARGE_APPEND(reason, "%s; NCCL_DEBUG=WARN says more, and the MPI transport does without it",
                 link->ncclGetErrorString(code));
    barge_gpu_fail(link->context, "NCCL", doing, reason);
    return false;
}

barge_status barge_nccl_introduce(nccl_link *link) {
    if (link->context->rank == 0) succeeded(link, link->ncclGetUniqueId(&link->meeting), "starting");
    return barge_broadcast(link->context, 0, &link->meeting, sizeof link->meeting);
}

void barge_nccl_connect(nccl_link *link) {
    ncclConfig_t settings = NCCL_CONFIG_INITIALIZER;
    settings.blocking = 0;
    link->connecting = link->ncclCommInitRankConfig(&link->communicator, link->context->ranks, link->meeting,
                                                    link->context->rank, &settings);
}

bool barge_nccl_is_ready(void *state) {
    const nccl_link *link = state;
    ncclResult_t code = ncclSuccess;
    return !succeeded(link, link->connecting, "connecting") ||
           !succeeded(link, link->ncclCommGetAsyncError(link->communicator, &code), "communicating") ||
           !succeeded(link, code, "communicating") || code == ncclSuccess;
}

void barge_nccl_exchange(nccl_link *link, const char *send, const uint64_t *send_starts, char *receive,
                         const uint64_t *receive_starts, size_t size, void *stream) {
    barge_context *context = link->context;
    if (!succeeded(link, link->ncclGroupStart(), "exchanging")) return;
    for (int peer = 0; peer < context->ranks; peer++) {
        const size_t outgoing = (send_starts[peer + 1] - send_starts[peer]) * size;
        const size_t incoming = (receive_starts[peer + 1] - receive_starts[peer]) * size;
        if (peer == context->rank) continue;
        if (outgoing > 0)
            succeeded(
                link,
                link->ncclSend(send + send_starts[peer] * size, outgoing, ncclChar, peer, link->communicator, stream),
                "sending");
        if (incoming > 0)
            succeeded(link,
                      link->ncclRecv(receive + receive_starts[peer] * size, incoming, ncclChar, peer,
                                     link->communicator, stream),
                      "receiving");
        if (outgoing > 0) barge_count_message(context, peer, outgoing);
    }
    if (succeeded(link, link->ncclGroupEnd(), "exchanging")) barge_wait_until(context, barge_nccl_is_ready, link);
}

void barge_nccl_close(nccl_link *link, bool all_do_so) {
    if (link && link->communicator) {
        const bool is_clean = all_do_so && succeeded(link, link->ncclCommFinalize(link->communicator), "ending") &&
                              barge_wait_until(link->context, barge_nccl_is_ready, link) == BARGE_OK;
        (is_clean ? link->ncclCommDestroy : link->ncclCommAbort)(link->communicator);
    }
    barge_free(link);
}
