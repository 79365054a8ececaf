// Runs every test on every rank. Only rank 0 lists them, but a failure on any rank is shown and fails the run.
// The arguments `gpu`, and then `nccl` or `mpi`, give every context a GPU; without one, the exit code is 77.
#include "world.h"

#include <cstdlib>
#if IS_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

MPI_Comm world = MPI_COMM_NULL;
barge_context_options on_test_device;

namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
  public:
    explicit FailurePrinter(int own_rank) : rank(own_rank) {}
    void OnTestPartResult(const testing::TestPartResult &result) override {
        if (result.failed())
            fprintf(stderr, "rank %d: %s:%d: %s\n", rank, result.file_name(), result.line_number(), result.summary());
    }

  private:
    int rank;
};

bool has_device(int count, char **arguments) {
    if (count < 2) return true;
    on_test_device.device = BARGE_DEVICE_GPU;
    if (count > 2)
        on_test_device.transport = arguments[2] == std::string("nccl") ? BARGE_TRANSPORT_NCCL : BARGE_TRANSPORT_MPI;
    try {
        const Context context;
        return true;
    } catch (const std::runtime_error &error) {
        fprintf(stderr, "Skipped: %s\n", error.what());
        return false;
    }
}

} // namespace

int main(int count, char **arguments) {
    testing::InitGoogleTest(&count, arguments);
    int rank = 0, granted = 0;
    if (getenv("OMPI_COMM_WORLD_SIZE")) {
#if IS_SANITIZED
        const __lsan::ScopedDisabler not_our_memory;
#endif
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &granted);
        world = MPI_COMM_WORLD;
        MPI_Comm_rank(world, &rank);
    }
    testing::TestEventListeners &listeners = testing::UnitTest::GetInstance()->listeners();
    if (rank != 0) {
        delete listeners.Release(listeners.default_result_printer());
        listeners.Append(new FailurePrinter(rank));
    }
    const int code = has_device(count, arguments) ? RUN_ALL_TESTS() : 77;
#if IS_SANITIZED
    __lsan_do_leak_check(); // now, before Open MPI unloads the plug-ins that hold its own memory
#endif
    if (world != MPI_COMM_NULL) MPI_Finalize();
    return code;
}
