// The calls of NCCL that Barge makes, over MPI. As on a communicator that does not block, a group reaches its stream
// only after some polling. There it holds up all later work until its messages have arrived, or NCCL is aborted.
#include "simulator.h"

#include <barge/context.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <deque>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

struct ncclComm {
    int tag = 0; // keeps out the messages of aborted communicators
    int polls_left = 2;
    long groups = 0;
    bool is_hung = false, has_unsent = false;
    cudaStream_t stream = nullptr;
    ncclResult_t outcome = ncclSuccess;
    std::shared_ptr<std::atomic<bool>> is_aborted = std::make_shared<std::atomic<bool>>(false);
};

namespace {

struct Message {
    const void *from; // null for a receive
    void *to;
    int peer;
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
};
using Group = std::shared_ptr<std::vector<Message>>;

std::vector<Message> open_group;
ncclComm_t open_communicator = nullptr;
std::deque<Group> abandoned_groups; // MPI may still use their bytes
int last_tag = 0;
FILE *debug_file = nullptr;

ncclResult_t add(ncclComm_t communicator, cudaStream_t stream, Message message) {
    simulator::require(simulator::is_on_device(message.from ? message.from : message.to, message.bytes.size()),
                       "NCCL was given memory that is not the device's");
    if (communicator->polls_left > 0 || communicator->has_unsent) return ncclInvalidUsage;
    open_group.push_back(std::move(message));
    open_communicator = communicator;
    communicator->stream = stream;
    return ncclSuccess;
}

void post(const Group &group, int tag, bool garbles) {
    for (Message &message : *group) {
        char *data = message.bytes.data();
        const auto size = static_cast<int>(message.bytes.size());
        if (message.from && !garbles) memcpy(data, message.from, message.bytes.size());
        if (message.from)
            MPI_Isend(data, size, MPI_BYTE, message.peer, tag, MPI_COMM_WORLD, &message.request);
        else
            MPI_Irecv(data, size, MPI_BYTE, message.peer, tag, MPI_COMM_WORLD, &message.request);
    }
}

bool has_arrived(const Group &group) {
    int done = 1;
    for (Message &message : *group)
        if (done) MPI_Test(&message.request, &done, MPI_STATUS_IGNORE);
    return done;
}

void deliver_or_abandon(const Group &group) {
    const bool is_whole = has_arrived(group);
    for (Message &message : *group) {
        if (is_whole && message.to) memcpy(message.to, message.bytes.data(), message.bytes.size());
        if (message.request == MPI_REQUEST_NULL) continue;
        if (message.to) MPI_Cancel(&message.request);
        MPI_Request_free(&message.request);
    }
    if (!is_whole) abandoned_groups.push_back(group);
}

// Sending cannot be put off, since the peer would wait while this rank is elsewhere. Delivering can.
void enqueue_group(ncclComm_t communicator, const Group &group) {
    const bool garbles = simulator::is_due_to_fail("SIMULATOR_GARBLED_GROUP", communicator->groups);
    const auto is_aborted = communicator->is_aborted;
    communicator->has_unsent = true;
    simulator::enqueue(communicator->stream, [=] {
        if (*is_aborted) return;
        post(group, communicator->tag, garbles);
        communicator->has_unsent = false;
    });
    simulator::hold_until(communicator->stream, [=] { return *is_aborted || has_arrived(group); });
    simulator::enqueue(communicator->stream, [=] { deliver_or_abandon(group); });
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char *ncclGetErrorString(ncclResult_t) { return "a simulated fault"; }
ncclResult_t ncclGroupStart() { return open_group.empty() ? ncclSuccess : ncclInvalidUsage; }

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
    simulator::require(communicator->polls_left == 0 && communicator->outcome == ncclSuccess,
                       "a communicator that is busy or has failed must be aborted");
    delete communicator;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t communicator) {
    *communicator->is_aborted = true;
    delete communicator;
    while (simulator::is_due_to_fail("SIMULATOR_HUNG_ABORT", 1)) std::this_thread::sleep_for(std::chrono::seconds(1));
    return ncclSuccess;
}

// This is the first call after loading, which is when NCCL chooses where to print.
ncclResult_t ncclGetVersion(int *version) {
    debug_file = stdout;
    *version = static_cast<int>(simulator::setting("SIMULATOR_NCCL_VERSION", NCCL_VERSION_CODE));
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    *id = {};
    snprintf(id->internal, sizeof id->internal, "%d", ++last_tag);
    return simulator::is_due_to_fail("SIMULATOR_BAD_MEETING", 1) ? ncclSystemError : ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int, ncclUniqueId id, int, ncclConfig_t *settings) {
    simulator::require(settings->blocking == 0, "a communicator that blocks can have no deadline");
    simulator::require(id.internal[0] != '\0', "that id is not from ncclGetUniqueId");
    if (getenv("NCCL_DEBUG")) fputs("NCCL version\n", debug_file);
    *communicator = new ncclComm;
    (*communicator)->tag = std::stoi(id.internal);
    (*communicator)->is_hung = simulator::is_due_to_fail("SIMULATOR_HUNG_CONNECTING", 1);
    return ncclInProgress;
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
    return add(communicator, stream, {from, nullptr, peer, std::string(count, 0)});
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t, int peer, ncclComm_t communicator, cudaStream_t stream) {
    return add(communicator, stream, {nullptr, to, peer, std::string(count, 0)});
}

ncclResult_t ncclGroupEnd() {
    if (open_group.empty()) return ncclSuccess;
    ncclComm_t communicator = open_communicator;
    const Group group = std::make_shared<std::vector<Message>>(std::move(open_group));
    open_group.clear();
    communicator->polls_left = 2;
    communicator->groups++;
    if (simulator::is_due_to_fail("SIMULATOR_BAD_GROUP", communicator->groups))
        communicator->outcome = ncclSystemError;
    else if (simulator::is_due_to_fail("SIMULATOR_HUNG_GROUP", communicator->groups))
        simulator::hold_until(communicator->stream, [is_aborted = communicator->is_aborted] { return !!*is_aborted; });
    else
        enqueue_group(communicator, group);
    return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state) {
    if (communicator->polls_left > 0 && !communicator->is_hung) communicator->polls_left--;
    if (communicator->polls_left == 0 && communicator->has_unsent)
        simulator::advance(communicator->stream, [=] { return !communicator->has_unsent; });
    const bool is_busy =
        communicator->polls_left > 0 || (communicator->has_unsent && cudaGetLastError() == cudaSuccess);
    *state = is_busy ? ncclInProgress : communicator->outcome;
    return ncclSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
