// NCCL, with a file for each message. A rank gives its part at once, and takes the others' only
// when its host waits.

#if __has_include(<nccl.h>)
#include <fmt/core.h>
#include <nccl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <vector>

#include "cuda_host/simulation.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct ncclComm {
  std::string next_to(int to) { return fmt::format("{}_{}_{}_{}", prefix, rank, to, sent[to]++); }
  std::string next_from(int from) {
    return fmt::format("{}_{}_{}_{}", prefix, from, rank, received[from]++);
  }

  void post(const void* data, std::size_t bytes, int to, CUstream stream) {
    cuda_host::enqueue(stream, [=, name = next_to(to)] {
      std::ofstream(name + ".new", std::ios::binary)
          .write(reinterpret_cast<char*>(cuda_host::resolve(data, bytes)), bytes);
      std::filesystem::rename(name + ".new", name);
    });
    cuStreamSynchronize(stream);
  }

  std::string prefix;
  int rank;
  int size;
  std::vector<int> sent = std::vector<int>(size);
  std::vector<int> received = sent;
};

namespace cuda_host {
namespace {

void fetch_message(const std::string& name, void* to, std::size_t bytes) {
  while (!std::filesystem::exists(name)) usleep(200);
  insist(std::filesystem::file_size(name) == bytes, "both ends of a message give one size");
  std::ifstream(name, std::ios::binary).read(static_cast<char*>(to), bytes);
  std::filesystem::remove(name);
}

template <class T>
void reduce_messages(const std::vector<std::string>& names, void* result, std::size_t count,
                     ncclRedOp_t operation) {
  auto* total = reinterpret_cast<T*>(resolve(result, count * sizeof(T)));
  std::vector<T> part(count);
  fetch_message(names[0], total, count * sizeof(T));
  for (std::size_t rank = 1; rank < names.size(); ++rank) {
    fetch_message(names[rank], part.data(), count * sizeof(T));
    std::transform(total, total + count, part.begin(), total, [&](T a, T b) -> T {
      return operation == ncclSum ? T(a + b) : (operation == ncclMax) == (a > b) ? a : b;
    });
  }
}

template <class T>
ncclResult_t all_reduce(const void* from, void* to, std::size_t count, ncclRedOp_t operation,
                        ncclComm& comm, CUstream stream) {
  std::vector<std::string> names;
  for (int other = 0; other < comm.size; ++other) {
    comm.post(from, count * sizeof(T), other, stream);
    names.push_back(comm.next_from(other));
  }
  enqueue(stream, [=] { reduce_messages<T>(names, to, count, operation); });
  return ncclSuccess;
}

}  // namespace
}  // namespace cuda_host

const char* ncclGetErrorString(ncclResult_t /*result*/) { return "an invalid argument"; }

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const auto prefix =
      std::filesystem::temp_directory_path() / fmt::format("nccl_{}_{}", getpid(), now);
  *id = {};
  prefix.string().copy(id->internal, sizeof id->internal - 1);
  return ncclSuccess;
}

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int size, ncclUniqueId id, int rank) {
  CUcontext context = nullptr;
  cuCtxGetCurrent(&context);
  cuda_host::insist(context != nullptr, "a rank joins with its device's context");
  *comm = new ncclComm{id.internal, rank, size};
  return ncclSuccess;
}

ncclResult_t ncclSend(const void* from, std::size_t count, ncclDataType_t type, int peer,
                      ncclComm_t comm, cudaStream_t stream) {
  cuda_host::insist(type == ncclUint8, "only bytes are simulated");
  comm->post(from, count, peer, stream);
  return ncclSuccess;
}

ncclResult_t ncclRecv(void* to, std::size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  cuda_host::insist(type == ncclUint8, "only bytes are simulated");
  cuda_host::enqueue(stream, [=, name = comm->next_from(peer)] {
    cuda_host::fetch_message(name, cuda_host::resolve(to, count), count);
  });
  return ncclSuccess;
}

ncclResult_t ncclBroadcast(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           int root, ncclComm_t comm, cudaStream_t stream) {
  cuda_host::insist(from == to, "only a broadcast in place is simulated");
  if (comm->rank != root) return ncclRecv(to, count, type, root, comm, stream);
  for (int other = 0; other < comm->size; ++other) {
    if (other != root) ncclSend(from, count, type, other, comm, stream);
  }
  return ncclSuccess;
}

ncclResult_t ncclAllReduce(const void* from, void* to, std::size_t count, ncclDataType_t type,
                           ncclRedOp_t operation, ncclComm_t comm, cudaStream_t stream) {
  const auto in = [&]<class T>(T /*zero*/) {
    return cuda_host::all_reduce<T>(from, to, count, operation, *comm, stream);
  };
  switch (type) {
    case ncclInt8: return in(std::int8_t{});
    case ncclUint8: return in(std::uint8_t{});
    case ncclInt32: return in(std::int32_t{});
    case ncclInt64: return in(std::int64_t{});
    case ncclFloat16: return in(catena::Float16{});
    case ncclBfloat16: return in(catena::BFloat16{});
    case ncclFloat32: return in(float{});
    case ncclFloat64: return in(double{});
    default: return ncclInvalidArgument;
  }
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#endif
