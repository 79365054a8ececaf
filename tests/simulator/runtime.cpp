// The calls of CUDA's runtime that Barge makes.
#include "simulator.h"

#include <barge/detail/launch.h>
#include <barge/gpu.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <sstream>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <thread>
#include <unistd.h>
#include <vector>

#pragma GCC visibility push(default)
uint3 blockIdx;
dim3 blockDim, gridDim;
alignas(16) char barge_shared_memory[256 << 10];
#pragma GCC visibility pop

using simulator::is_on_device;
using simulator::require;

struct CUstream_st {
    struct Item {
        std::function<void()> work;
        std::function<bool()> is_ready; // in place of work
    };
    std::deque<Item> queue;
    uint64_t done = 0;
};

struct CUevent_st {
    cudaStream_t stream = nullptr;
    uint64_t after = 0;
};

namespace {

constexpr size_t page = 4096, longest_queue = 1024;

struct Mapping {
    char *base;
    size_t length, bytes; // a page that is never accessible follows
};

std::map<const void *, Mapping> device_memory;
std::map<const char *, size_t> pinned_memory;
std::map<const void *, size_t> granted_shared_bytes;
std::set<int> contexts;
CUstream_st default_stream;
std::set<cudaStream_t> streams = {&default_stream};
size_t used_bytes = 0;
long launches = 0;
cudaError_t lasting_error = cudaSuccess;
bool device_memory_is_open = false;
// Where the processor has protection keys, one instruction opens all device memory; elsewhere it takes a call for each.
const int protection_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
thread_local int current_device = 0;

void log(const std::string &event) {
    if (const char *path = getenv("SIMULATOR_LOG"))
        std::ofstream(path, std::ios::app) << simulator::setting("OMPI_COMM_WORLD_RANK", 0) << " " << event << "\n";
}

std::vector<int> visible_devices() {
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    std::istringstream numbers(list ? list : "0,1,2,3");
    std::vector<int> devices;
    for (int device; numbers >> device; numbers.ignore()) devices.push_back(device);
    return devices;
}

// Nearly every call makes a context on the thread's device.
cudaError_t enter() {
    if (contexts.insert(current_device).second)
        log(std::to_string(visible_devices().at(static_cast<size_t>(current_device))));
    return lasting_error;
}

size_t total_bytes() { return static_cast<size_t>(simulator::setting("SIMULATOR_BYTES", 1L << 34)); }
size_t most_shared_bytes() { return static_cast<size_t>(simulator::setting("SIMULATOR_SHARED_BYTES", 64 << 10)); }
cudaStream_t or_default(cudaStream_t stream) { return stream ? stream : &default_stream; }

void open_device_memory(bool open) {
    if (device_memory_is_open == open) return;
    device_memory_is_open = open;
    if (protection_key >= 0) {
        pkey_set(protection_key, open ? 0 : PKEY_DISABLE_ACCESS);
        return;
    }
    for (const auto &[address, mapping] : device_memory)
        mprotect(mapping.base, mapping.length, open ? PROT_READ | PROT_WRITE : PROT_NONE);
}

// False if the stream is held. After an error, it drops its work.
bool run_next(cudaStream_t stream) {
    const CUstream_st::Item &item = stream->queue.front();
    if (lasting_error == cudaSuccess && item.is_ready && !item.is_ready()) return false;
    if (lasting_error == cudaSuccess && item.work) {
        open_device_memory(true);
        item.work();
    }
    stream->queue.pop_front();
    stream->done++;
    return true;
}

bool run_until(cudaStream_t stream, uint64_t count) {
    while (stream->done < count)
        if (!run_next(stream)) return false;
    return true;
}

// Whether all streams are empty then.
bool advance_all() {
    bool are_empty = true;
    for (cudaStream_t stream : streams) are_empty &= run_until(stream, stream->done + stream->queue.size());
    open_device_memory(false);
    return are_empty;
}

bool is_pinned(const void *address, size_t bytes = 0) {
    const char *first = static_cast<const char *>(address);
    const auto after = pinned_memory.upper_bound(first);
    return after != pinned_memory.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

bool is_readable(void *address) {
    char byte = 0;
    const iovec to = {&byte, 1}, from = {address, 1};
    return syscall(SYS_process_vm_readv, getpid(), &to, 1UL, &from, 1UL, 0UL) == 1;
}

// Kernels run in the host's own address space, where they could read anything. So each word of their arguments that
// points into memory that a GPU cannot see gets a bit that no address has. Padding and unused pointers do no harm.
bool spoil_host_pointers(barge_kernel_arguments *arguments) {
    constexpr uintptr_t lowest = uintptr_t{1}
                                 << 46; // below lies only the sanitizer's shadow, where two counts may point
    constexpr uintptr_t spoiling_bit = uintptr_t{1} << 55;
    bool found = false;
    for (size_t offset = 0; offset < sizeof *arguments; offset += sizeof(void *)) {
        char *word = reinterpret_cast<char *>(arguments) + offset, *pointer = nullptr;
        memcpy(&pointer, word, sizeof pointer);
        const auto address = reinterpret_cast<uintptr_t>(pointer);
        if (address < lowest || address >= spoiling_bit || is_on_device(pointer, 0) || is_pinned(pointer)) continue;
        if (!is_readable(pointer)) continue;
        const uintptr_t spoiled = address | spoiling_bit;
        memcpy(word, &spoiled, sizeof spoiled);
        found = true;
    }
    return found;
}

// While it lives, a fault is put down to a spoiled pointer.
class HostPointerWatch {
  public:
    HostPointerWatch() {
        struct sigaction explain = {};
        explain.sa_handler = [](int) {
            const char text[] = "simulator: a kernel that was given a pointer to the host's memory has faulted\n";
            std::ignore = write(STDERR_FILENO, text, sizeof text - 1);
            abort();
        };
        sigaction(SIGSEGV, &explain, &on_fault);
        sigaction(SIGBUS, &explain, &on_bus_error);
    }
    ~HostPointerWatch() {
        sigaction(SIGSEGV, &on_fault, nullptr);
        sigaction(SIGBUS, &on_bus_error, nullptr);
    }

  private:
    struct sigaction on_fault = {}, on_bus_error = {};
};

void run_kernel(void (*kernel)(barge_kernel_arguments), const barge_kernel_arguments &arguments, dim3 grid, dim3 block,
                size_t shared_bytes) {
    gridDim = grid;
    blockDim = block;
    for (blockIdx.x = grid.x; lasting_error == cudaSuccess && blockIdx.x-- > 0;) {
        memset(barge_shared_memory, 0xff, shared_bytes + page);
        kernel(arguments);
        require(memcmp(barge_shared_memory + shared_bytes, barge_shared_memory + shared_bytes + 1, page - 1) == 0,
                "a kernel wrote past its shared memory");
    }
}

} // namespace

long simulator::setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

bool simulator::is_due_to_fail(const char *name, long count) {
    return count == setting(name, 0) && setting("OMPI_COMM_WORLD_RANK", 0) == setting("SIMULATOR_BAD_RANK", 0);
}

void simulator::require(bool condition, const char *rule) {
    if (condition) return;
    fprintf(stderr, "simulator: %s\n", rule);
    abort();
}

bool simulator::is_on_device(const void *address, size_t bytes) {
    const auto after = device_memory.upper_bound(address);
    if (after == device_memory.begin()) return false;
    const auto &[start, mapping] = *std::prev(after);
    return static_cast<const char *>(address) + bytes <= static_cast<const char *>(start) + mapping.bytes;
}

void simulator::enqueue(cudaStream_t stream, std::function<void()> work) {
    or_default(stream)->queue.push_back({std::move(work), nullptr});
}

void simulator::hold_until(cudaStream_t stream, std::function<bool()> is_ready) {
    or_default(stream)->queue.push_back({nullptr, std::move(is_ready)});
}

void simulator::advance(cudaStream_t stream, const std::function<bool()> &is_enough) {
    stream = or_default(stream);
    while (!stream->queue.empty() && !is_enough())
        if (!run_next(stream)) break;
    open_device_memory(false);
}

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

const char *cudaGetErrorString(cudaError_t code) {
    return code == cudaErrorNoDevice ? "no device" : "a simulated fault";
}
cudaError_t cudaGetLastError() { return lasting_error; }

cudaError_t cudaGetDeviceCount(int *count) {
    log("asks");
    *count = static_cast<int>(visible_devices().size());
    return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
    *properties = {};
    properties->uuid.bytes[7] = static_cast<char>(visible_devices().at(static_cast<size_t>(device)));
    properties->sharedMemPerBlockOptin = most_shared_bytes();
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    current_device = device;
    return enter();
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    *total = total_bytes();
    *free = *total - used_bytes;
    return enter();
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    if (enter() != cudaSuccess) return lasting_error;
    if (bytes > total_bytes() - used_bytes) return cudaErrorMemoryAllocation;
    const size_t aligned = (bytes + 7) / 8 * 8, length = (aligned + page - 1) / page * page;
    char *base =
        static_cast<char *>(mmap(nullptr, length + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(base != MAP_FAILED, "the host is out of memory");
    memset(base, 0xff, length);
    mprotect(base, length + page, PROT_NONE);
    if (protection_key >= 0) pkey_mprotect(base, length, PROT_READ | PROT_WRITE, protection_key);
    device_memory[ *memory = base + length - aligned] = {base, length, bytes};
    used_bytes += bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    require(advance_all(), "cudaFree waits for a stream that is held, perhaps for ever");
    const Mapping mapping = device_memory.at(memory);
    munmap(mapping.base, mapping.length + page);
    used_bytes -= mapping.bytes;
    device_memory.erase(memory);
    return enter();
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
    if (enter() == cudaSuccess) pinned_memory[static_cast<char *>(*memory = malloc(bytes))] = bytes;
    return lasting_error;
}

cudaError_t cudaFreeHost(void *memory) {
    require(pinned_memory.erase(static_cast<char *>(memory)) == 1, "that was not pinned");
    require(advance_all(), "cudaFreeHost waits for a stream that is held, perhaps for ever");
    free(memory);
    return enter();
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    const bool to_device = kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice;
    const bool from_device = kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice;
    require(is_on_device(to, 1) == to_device && is_on_device(from, 1) == from_device,
            "a copy names the wrong direction");
    require(is_on_device(to, bytes) == to_device && is_on_device(from, bytes) == from_device,
            "a copy goes past the end of device memory");
    if (kind == cudaMemcpyHostToDevice && !is_pinned(from, bytes)) {
        const auto copy = std::make_shared<std::string>(static_cast<const char *>(from), bytes);
        simulator::enqueue(stream, [=] { memcpy(to, copy->data(), bytes); });
    } else {
        simulator::enqueue(stream, [=] { memcpy(to, from, bytes); });
    }
    return enter();
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    require(is_on_device(memory, bytes), "cudaMemsetAsync was given memory that is not the device's");
    simulator::enqueue(stream, [=] { memset(memory, value, bytes); });
    return enter();
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *lowest, int *highest) {
    *lowest = 0;
    *highest = -5;
    return enter();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned, int) {
    while (simulator::is_due_to_fail("SIMULATOR_HUNG_START", 1)) std::this_thread::sleep_for(std::chrono::seconds(1));
    streams.insert(*stream = new CUstream_st);
    return enter();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

// With the last stream goes the last use of device memory, so this is where leaks show. A stream that is held goes on
// existing, and no memory could be freed.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    if (!advance_all()) return enter();
    streams.erase(stream);
    delete stream;
    require(streams.size() > 1 || (device_memory.empty() && pinned_memory.empty()), "memory was not freed");
    return enter();
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    if (enter() != cudaSuccess || or_default(stream)->queue.empty()) return lasting_error;
    simulator::advance(stream, [] { return false; });
    return cudaErrorNotReady;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    *event = new CUevent_st;
    return enter();
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return enter();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    *event = {or_default(stream), or_default(stream)->done + or_default(stream)->queue.size()};
    return enter();
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
    if (event->stream)
        simulator::hold_until(stream, [awaited = *event] { return run_until(awaited.stream, awaited.after); });
    return enter();
}

cudaError_t cudaFuncSetAttribute(const void *kernel, cudaFuncAttribute, int bytes) {
    granted_shared_bytes[kernel] = static_cast<size_t>(bytes);
    return static_cast<size_t>(bytes) > most_shared_bytes() ? cudaErrorInvalidValue : enter();
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    if (grid.x == 0 || block.x > 1024 || shared_bytes > std::max(granted_shared_bytes[kernel], size_t{48} << 10))
        return cudaErrorInvalidConfiguration;
    const bool faults = simulator::is_due_to_fail("SIMULATOR_BAD_KERNEL", ++launches);
    if (simulator::is_due_to_fail("SIMULATOR_HUNG_KERNEL", launches))
        simulator::hold_until(stream, [] { return false; });
    require(or_default(stream)->queue.size() < longest_queue, "a launch blocks on a full stream, perhaps for ever");
    auto copy = *static_cast<barge_kernel_arguments *>(arguments[0]);
    const bool has_host_pointer = spoil_host_pointers(&copy);
    simulator::enqueue(stream, [=] {
        std::optional<HostPointerWatch> watch;
        if (has_host_pointer) watch.emplace();
        if (faults) lasting_error = cudaErrorIllegalAddress;
        run_kernel(reinterpret_cast<void (*)(barge_kernel_arguments)>(const_cast<void *>(kernel)), copy, grid, block,
                   shared_bytes);
    });
    return enter();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
