// The calls of CUDA's runtime that Barge makes.
#include "simulator.h"

#include <barge/detail/launch.h>
#include <barge/gpu.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <sys/mman.h>
#include <vector>

#pragma GCC visibility push(default)
uint3 blockIdx;
dim3 blockDim, gridDim;
alignas(16) char barge_shared_memory[256 << 10];
#pragma GCC visibility pop

struct CUstream_st {
    std::deque<std::function<void()>> queue;
    uint64_t done = 0;
};

struct CUevent_st {
    cudaStream_t stream = nullptr;
    uint64_t after = 0;
};

namespace {

constexpr size_t page = 4096;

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
thread_local int current_device = 0;

void require(bool condition, const char *rule) {
    if (condition) return;
    fprintf(stderr, "simulator: %s\n", rule);
    abort();
}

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

void run_until(cudaStream_t stream, uint64_t count) {
    while (stream->done < count) {
        const std::function<void()> work = std::move(stream->queue.front());
        stream->queue.pop_front();
        work();
        stream->done++;
    }
}

void protect(int access) {
    for (const auto &[address, mapping] : device_memory) mprotect(mapping.base, mapping.length, access);
}

void finish_all() {
    for (cudaStream_t stream : streams) simulator::finish(stream);
}

bool is_pinned(const void *address) {
    const auto after = pinned_memory.upper_bound(static_cast<const char *>(address));
    return after != pinned_memory.begin() && address < std::prev(after)->first + std::prev(after)->second;
}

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

void simulator::enqueue(cudaStream_t stream, std::function<void()> work) {
    or_default(stream)->queue.emplace_back([work = std::move(work)] {
        if (lasting_error == cudaSuccess) work();
    });
}

void simulator::finish(cudaStream_t stream) {
    stream = or_default(stream);
    if (stream->queue.empty()) return;
    protect(PROT_READ | PROT_WRITE);
    run_until(stream, stream->done + stream->queue.size());
    protect(PROT_NONE);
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
    device_memory[ *memory = base + length - aligned] = {base, length, bytes};
    used_bytes += bytes;
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    finish_all();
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
    finish_all();
    free(memory);
    return enter();
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    if (kind == cudaMemcpyHostToDevice && !is_pinned(from)) {
        const auto copy = std::make_shared<std::string>(static_cast<const char *>(from), bytes);
        simulator::enqueue(stream, [=] { memcpy(to, copy->data(), bytes); });
    } else {
        simulator::enqueue(stream, [=] { memcpy(to, from, bytes); });
    }
    return enter();
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
    simulator::enqueue(stream, [=] { memset(memory, value, bytes); });
    return enter();
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    streams.insert(*stream = new CUstream_st);
    return enter();
}

// With the last stream goes the last use of device memory, so this is where leaks show.
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    finish_all();
    streams.erase(stream);
    delete stream;
    require(streams.size() > 1 || (device_memory.empty() && pinned_memory.empty()), "memory was not freed");
    return enter();
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    if (enter() != cudaSuccess || or_default(stream)->queue.empty()) return lasting_error;
    simulator::finish(stream);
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
    if (event->stream) simulator::enqueue(stream, [awaited = *event] { run_until(awaited.stream, awaited.after); });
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
    simulator::enqueue(stream, [=, copy = *static_cast<barge_kernel_arguments *>(arguments[0])] {
        if (faults) lasting_error = cudaErrorIllegalAddress;
        run_kernel(reinterpret_cast<void (*)(barge_kernel_arguments)>(const_cast<void *>(kernel)), copy, grid, block,
                   shared_bytes);
    });
    return enter();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
