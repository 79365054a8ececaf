// The calls of NCCL that Barge makes, over MPI. As on a communicator that does not block, a group reaches its stream
// only after some polling.
#include "simulator.h"

#include <barge/context.h>

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
#include <nccl.h>
#pragma GCC visibility pop

struct ncclComm {
    int polls_left = 2;
    ncclResult_t outcome = ncclSuccess;
};

namespace {

struct Message {
    const void *from; // null for a receive
    void *to;
    int peer;
    std::shared_ptr<std::string> bytes;
};

std::vector<Message> group;
ncclComm_t group_communicator = nullptr;
cudaStream_t group_stream = nullptr;
long groups = 0;

ncclResult_t add(ncclComm_t communicator, cudaStream_t stream, const Message &message) {
    if (communicator->polls_left > 0) return ncclInvalidUsage;
    group.push_back(message);
    group_communicator = communicator;
    group_stream = stream;
    return ncclSuccess;
}

// Sending cannot be put off, since the peer would wait while this rank is elsewhere. Delivering can.
void run_group() {
    for (const Message &message : group)
        if (message.from)
            simulator::enqueue(group_stream,
                               [=] { memcpy(message.bytes->data(), message.from, message.bytes->size()); });
    simulator::finish(group_stream);
    std::vector<MPI_Request> requests;
    for (const Message &message : group) {
        char *data = message.bytes->data();
        const auto size = static_cast<int>(message.bytes->size());
        if (message.from) {
            MPI_Isend(data, size, MPI_BYTE, message.peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
        } else {
            MPI_Irecv(data, size, MPI_BYTE, message.peer, 0, MPI_COMM_WORLD, &requests.emplace_back());
            simulator::enqueue(group_stream, [=] { memcpy(message.to, data, message.bytes->size()); });
        }
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    group.clear();
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char *ncclGetErrorString(ncclResult_t) { return "a simulated fault"; }
ncclResult_t ncclGroupStart() { return group.empty() ? ncclSuccess : ncclInvalidUsage; }
ncclResult_t ncclCommFinalize(ncclComm_t) { return ncclSuccess; }
ncclResult_t ncclCommAbort(ncclComm_t communicator) { return ncclCommDestroy(communicator); }

ncclResult_t ncclCommDestroy(ncclComm_t communicator) {
    delete communicator;
    return ncclSuccess;
}

ncclResult_t ncclGetVersion(int *version) {
    *version = static_cast<int>(simulator::setting("SIMULATOR_NCCL_VERSION", NCCL_VERSION_CODE));
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    *id = {"from rank 0"};
    return ncclSuccess;
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *communicator, int, ncclUniqueId id, int, ncclConfig_t *settings) {
    if (settings->blocking != 0 || strcmp(id.internal, "from rank 0") != 0) return ncclInvalidArgument;
    *communicator = new ncclComm;
    return ncclInProgress;
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t, int peer, ncclComm_t communicator,
                      cudaStream_t stream) {
    return add(communicator, stream, {from, nullptr, peer, std::make_shared<std::string>(count, 0)});
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t, int peer, ncclComm_t communicator, cudaStream_t stream) {
    return add(communicator, stream, {nullptr, to, peer, std::make_shared<std::string>(count, 0)});
}

ncclResult_t ncclGroupEnd() {
    if (group.empty()) return ncclSuccess;
    group_communicator->polls_left = 2;
    if (simulator::is_due_to_fail("SIMULATOR_BAD_GROUP", ++groups)) group_communicator->outcome = ncclSystemError;
    return ncclInProgress;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t communicator, ncclResult_t *state) {
    if (communicator->polls_left > 0 && --communicator->polls_left == 0 && !group.empty() &&
        communicator->outcome == ncclSuccess)
        run_group();
    *state = communicator->polls_left > 0 ? ncclInProgress : communicator->outcome;
    return ncclSuccess;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
