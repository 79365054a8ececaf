// Runs every test on every rank. Only rank 0 lists them, but a failure on any rank is shown and fails the run.
#include "world.h"

#include <cstdlib>
#if IS_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

MPI_Comm world = MPI_COMM_NULL;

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
    const int failed = RUN_ALL_TESTS();
#if IS_SANITIZED
    __lsan_do_leak_check(); // now, before Open MPI unloads the plug-ins that hold its own memory
#endif
    if (world != MPI_COMM_NULL) MPI_Finalize();
    return failed;
}
