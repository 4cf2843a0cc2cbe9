// The driver: devices, memory, streams and kernels.

#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "cuda_host/simulation.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUctx_st {
  std::size_t allocated = 0;
};

struct CUgraph_st {
  CUcontext context;
  std::vector<std::function<void()>> nodes = {};
};

struct CUgraphExec_st : CUgraph_st {};

struct CUstream_st {
  CUcontext context;
  std::deque<std::function<void()>> waiting = {};
  std::uint64_t enqueued = 0;
  std::uint64_t finished = 0;
  /// Takes the work while it is being captured.
  CUgraph graph = nullptr;
};

struct CUevent_st {
  CUcontext context;
  CUstream stream = nullptr;
  std::uint64_t position = 0;
};

struct CUfunc_st {
  cuda_host::KernelEntry entry;
  std::size_t words;
  CUcontext context;
};

namespace cuda_host {
namespace {

constexpr std::size_t kCapacity = std::size_t{1} << 30;
constexpr std::size_t kLongestQueue = 4096;
/// It makes an address one that the host faults on.
constexpr CUdeviceptr kDeviceTag = 0x7FF4ULL << 48;
/// New memory, and a margin on each side that must stay so, reads as NaN or -1.
constexpr std::byte kUnset{0xFF};
constexpr std::size_t kMargin = 256;
constexpr std::size_t kMostUnset = 32 << 20;

struct Allocation {
  std::byte* data;
  std::size_t bytes;
  CUcontext context;
};

std::recursive_mutex mutex;
std::array<CUctx_st, 2> contexts;
auto& allocations = *new std::map<CUdeviceptr, Allocation>;
auto& pinned = *new std::map<const std::byte*, std::size_t>;
auto& streams = *new std::vector<CUstream>;
thread_local CUcontext current = nullptr;
CUcontext running = nullptr;
std::int64_t waits = 0;
std::int64_t submissions = 0;
std::int64_t captures = 0;

CUcontext current_context() {
  insist(current != nullptr, "the call needs a current context");
  return current;
}

/// Null unless all the bytes are in one allocation.
std::byte* find_bytes(CUdeviceptr address, std::size_t bytes, CUcontext context) {
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  if (address - start + bytes > allocation.bytes) return nullptr;
  insist(allocation.context == context, "memory of another device is used");
  return allocation.data + (address - start);
}

std::byte* bytes_at(CUdeviceptr address, std::size_t bytes, CUcontext context) {
  std::byte* found = find_bytes(address, bytes, context);
  if (found == nullptr)
    insist(false, fmt::format("{} bytes at {:#x} are not allocated", bytes, address));
  return found;
}

void run_until(CUstream stream, std::uint64_t position) {
  while (stream->finished < position) {
    const std::function<void()> work = std::move(stream->waiting.front());
    stream->waiting.pop_front();
    std::fenv_t host_mode;
    std::fegetenv(&host_mode);
    std::fesetenv(FE_DFL_ENV);
    running = stream->context;
    work();
    std::fesetenv(&host_mode);
    ++stream->finished;
  }
}

CUresult wait_until(CUstream stream, std::uint64_t position) {
  const std::scoped_lock lock(mutex);
  ++waits;
  insist(stream == nullptr || stream->graph == nullptr,
         "a stream that is being captured cannot be waited for");
  if (stream != nullptr) run_until(stream, std::min(position, stream->enqueued));
  return CUDA_SUCCESS;
}

template <class T, class Value>
CUresult answer(T* result, Value value) {
  *result = value;
  return CUDA_SUCCESS;
}

}  // namespace

void enqueue(CUstream stream, std::function<void()> work) {
  const std::scoped_lock lock(mutex);
  if (stream->graph != nullptr) return stream->graph->nodes.push_back(std::move(work));
  ++submissions;
  stream->waiting.push_back(std::move(work));
  if (++stream->enqueued > kLongestQueue) run_until(stream, stream->enqueued - kLongestQueue);
}

std::byte* resolve(const void* device_address, std::size_t bytes) {
  return bytes_at(reinterpret_cast<CUdeviceptr>(device_address), bytes, running);
}

extern "C" {

/// How often the host has waited for a device.
std::int64_t cuda_host_waits() { return waits; }
/// How many kernels, copies and graphs it has started, and how many graphs it has captured.
std::int64_t cuda_host_submissions() { return submissions; }
std::int64_t cuda_host_captures() { return captures; }

CUresult cuInit(unsigned /*flags*/) {
  return lacks("device") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}
CUresult cuDriverGetVersion(int* version) { return answer(version, CUDA_VERSION); }
CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  return answer(text, "an error");
}
CUresult cuDeviceGetCount(int* count) { return answer(count, contexts.size()); }
CUresult cuDeviceGet(CUdevice* device, int index) { return answer(device, index); }
CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return answer(bytes, kCapacity);
}
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, current); }
CUresult cuCtxSetCurrent(CUcontext context) { return answer(&current, context); }

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned /*flags*/) {
  insist(peer != current_context(), "a context is not its own peer");
  return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return answer(context, &contexts.at(device));
}

CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  std::strncpy(name, "simulated on the host", length);
  return CUDA_SUCCESS;
}

// So few threads make small arrays take the paths of large ones.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 2);
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return answer(value, 2048);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9);
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0);
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  const std::scoped_lock lock(mutex);
  return answer(stream, streams.emplace_back(new CUstream_st{current_context()}));
}

CUresult cuStreamSynchronize(CUstream stream) { return wait_until(stream, UINT64_MAX); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  insist(stream->graph == nullptr, "captures do not nest");
  insist(mode == CU_STREAM_CAPTURE_MODE_RELAXED, "only a relaxed capture may allocate");
  ++captures;
  return answer(&stream->graph, new CUgraph_st{stream->context});
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  insist(stream->graph != nullptr, "the stream is not being captured");
  return answer(graph, std::exchange(stream->graph, nullptr));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* ready, CUgraph graph,
                                     unsigned long long /*flags*/) {
  insist(graph->context == current_context(), "a graph is prepared in its own context");
  return answer(ready, new CUgraphExec_st{*graph});
}

CUresult cuGraphLaunch(CUgraphExec ready, CUstream stream) {
  insist(ready->context == stream->context, "a graph runs in its own context");
  enqueue(stream, [nodes = ready->nodes] {
    for (const auto& node : nodes) node();
  });
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec ready) {
  delete ready;
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return answer(event, new CUevent_st{current_context()});
}
CUresult cuEventSynchronize(CUevent event) { return wait_until(event->stream, event->position); }

CUresult cuEventDestroy(CUevent event) {
  delete event;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  const std::scoped_lock lock(mutex);
  insist(event->context == stream->context, "an event is recorded on a stream of its own context");
  event->stream = stream;
  return answer(&event->position, stream->enqueued);
}

CUresult cuEventQuery(CUevent event) {
  const std::scoped_lock lock(mutex);
  return event->stream == nullptr || event->stream->finished >= event->position
             ? CUDA_SUCCESS
             : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  enqueue(stream, [point = *event] { run_until(point.stream, point.position); });
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  CUcontext context = current_context();
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > kCapacity - context->allocated) return CUDA_ERROR_OUT_OF_MEMORY;
  context->allocated += bytes;
  auto* block = new (std::align_val_t{kMargin}) std::byte[bytes + 2 * kMargin];
  std::byte* data = block + kMargin;
  std::fill(data - kMargin, data + std::min(bytes, kMostUnset), kUnset);
  std::fill_n(data + bytes, kMargin, kUnset);
  *address = reinterpret_cast<CUdeviceptr>(data) | kDeviceTag;
  allocations[*address] = {data, bytes, context};
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  const std::scoped_lock lock(mutex);
  auto [data, bytes, context] = allocations.at(address);
  for (std::byte* margin : {data - kMargin, data + bytes}) {
    insist(std::count(margin, margin + kMargin, kUnset) == kMargin,
           "a kernel wrote beside an allocation");
  }
  context->allocated -= bytes;
  allocations.erase(address);
  operator delete[](data - kMargin, std::align_val_t{kMargin});
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  const std::scoped_lock lock(mutex);
  current_context();
  auto* data = new std::byte[bytes];
  pinned[data] = bytes;
  return answer(address, data);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  const std::scoped_lock lock(mutex);
  const auto* source = static_cast<const std::byte*>(from);
  const auto after = pinned.upper_bound(source);
  insist(after != pinned.begin() &&
             source + bytes <= std::prev(after)->first + std::prev(after)->second,
         "a copy from pageable memory makes the host wait");
  enqueue(stream, [=] { std::memcpy(bytes_at(to, bytes, running), from, bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  enqueue(stream, [=] { std::memcpy(to, bytes_at(from, bytes, running), bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext target, CUdeviceptr from, CUcontext source,
                           std::size_t bytes, CUstream stream) {
  enqueue(stream,
          [=] { std::memcpy(bytes_at(to, bytes, target), bytes_at(from, bytes, source), bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return cuMemcpyPeerAsync(to, stream->context, from, stream->context, bytes, stream);
}

// An image, as nvrtc.cpp makes it, is the source, the size of a shared library, and that library.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const std::scoped_lock lock(mutex);
  const std::string source = static_cast<const char*>(image);
  const char* size = static_cast<const char*>(image) + source.size() + 1;
  if (const char* folder = std::getenv("CUDA_HOST_KERNELS")) {
    std::filesystem::create_directories(folder);
    std::ofstream(fmt::format("{}/{:016x}.cu", folder, std::hash<std::string>()(source))) << source;
  }
  static int loaded = 0;
  const auto path = std::filesystem::temp_directory_path() /
                    fmt::format("cuda_host_{}_{}.so", getpid(), loaded++);
  std::ofstream(path, std::ios::binary).write(size + std::strlen(size) + 1, std::stol(size));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  std::filesystem::remove(path);
  if (library == nullptr) insist(false, dlerror());
  *static_cast<const Machine**>(dlsym(library, "host_machine")) = &machine;
  return answer(module, static_cast<CUmodule>(library));
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  if (dlsym(module, name) == nullptr) return CUDA_ERROR_NOT_FOUND;
  return answer(function, new CUfunc_st{reinterpret_cast<KernelEntry>(dlsym(module, "host_entry")),
                                        *static_cast<std::size_t*>(dlsym(module, "host_words")),
                                        current_context()});
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  constexpr std::size_t kMostArgumentBytes = 32764;
  insist(function->context == stream->context && stream->context == current_context(),
         "a kernel runs in its own context");
  insist(grid_x >= 1 && grid_x <= INT32_MAX && grid_y >= 1 && grid_y <= UINT16_MAX,
         "the grid is out of range");
  insist(function->words * sizeof(CUdeviceptr) <= kMostArgumentBytes,
         "the arguments are too large");
  insist(grid_z * block_y * block_z == 1 && shared_bytes == 0 && extra == nullptr,
         "this launch is not simulated");
  const auto* first = static_cast<const CUdeviceptr*>(parameters[0]);
  enqueue(stream, [=, words = std::vector(first, first + function->words)]() mutable {
    for (CUdeviceptr& word : words) {
      if (std::byte* data = find_bytes(word, 0, running))
        word = reinterpret_cast<CUdeviceptr>(data);
    }
    run_grid(function->entry, words.data(), {grid_x, grid_y}, block_x);
  });
  return CUDA_SUCCESS;
}

}  // extern "C"
}  // namespace cuda_host

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
