#include "backends/cuda/group.h"

#if __has_include(<nccl.h>)
#include <nccl.h>

namespace catena::cuda {
namespace {

struct Nccl {
  Library library{"the NCCL library", "libnccl.so.2"};
  CATENA_IMPORT(ncclGetErrorString);
  CATENA_IMPORT(ncclGetUniqueId);
  CATENA_IMPORT(ncclCommInitRank);
  CATENA_IMPORT(ncclAllReduce);
  CATENA_IMPORT(ncclBroadcast);
  CATENA_IMPORT(ncclSend);
  CATENA_IMPORT(ncclRecv);
};

const Nccl& nccl() {
  static const Nccl loaded;
  return loaded;
}

void check_nccl(ncclResult_t result, const char* doing) {
  if (result == ncclSuccess) return;
  fail<DeviceError>("NCCL", "cannot {}: {}", doing, nccl().ncclGetErrorString(result));
}

ncclDataType_t nccl_type(Dtype dtype) {
  switch (dtype) {
    case int8: return ncclInt8;
    case uint8: return ncclUint8;
    case int32: return ncclInt32;
    case int64: return ncclInt64;
    case float16: return ncclFloat16;
    case bfloat16: return ncclBfloat16;
    case float32: return ncclFloat32;
    case float64: return ncclFloat64;
    default: fail<DtypeError>("NCCL", "cannot reduce {}", dtype);
  }
}

/// It lasts as long as the process: destroying a group would wait for the other ranks.
class NcclGroup final : public DeviceGroup {
 public:
  NcclGroup(const Gpu& gpu, const ncclUniqueId& id, int rank, int size) : gpu_(gpu) {
    const ContextScope scope(gpu_.context);
    check(driver().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "make a stream");
    check_nccl(nccl().ncclCommInitRank(&group_, size, id, rank), "join the other ranks");
  }

  void allreduce(const View& array, primitive::Fold fold) override {
    using enum primitive::Fold;
    const ncclRedOp_t operation = fold == max ? ncclMax : fold == min ? ncclMin : ncclSum;
    start("reduce", nccl().ncclAllReduce, array.data, array.data, array.size,
          nccl_type(array.dtype), operation);
  }
  void broadcast(const View& array, int root) override {
    start("broadcast", nccl().ncclBroadcast, array.data, array.data, bytes_in(array), ncclUint8,
          root);
  }
  void send(const View& array, int destination) override {
    start("send", nccl().ncclSend, array.data, bytes_in(array), ncclUint8, destination);
  }
  void receive(const View& array, int source) override {
    start("receive", nccl().ncclRecv, array.data, bytes_in(array), ncclUint8, source);
  }

  void rejoin() override {
    const ContextScope scope(gpu_.context);
    const Event done;
    done.record(stream_);
    done.hold_back(gpu_.stream);
  }

 private:
  static std::size_t bytes_in(const View& array) { return array.size * item_size(array.dtype); }

  template <class Function, class... Arguments>
  void start(const char* doing, Function function, Arguments... arguments) {
    gpu_.hand_over(stream_);
    const ContextScope scope(gpu_.context);
    check_nccl(function(arguments..., group_, stream_), doing);
  }

  const Gpu& gpu_;
  CUstream stream_ = nullptr;
  ncclComm_t group_ = nullptr;
};

}  // namespace

std::string new_group_key() {
  ncclUniqueId id{};
  check_nccl(nccl().ncclGetUniqueId(&id), "make an id");
  return {id.internal, sizeof id.internal};
}

std::unique_ptr<DeviceGroup> join_group(const Gpu& gpu, const std::string& key, int rank,
                                        int size) {
  ncclUniqueId id{};
  key.copy(id.internal, sizeof id.internal);
  return std::make_unique<NcclGroup>(gpu, id, rank, size);
}

}  // namespace catena::cuda

#else

namespace catena::cuda {

std::string new_group_key() {
  fail<DeviceError>("NCCL", "the CUDA module was built where there was no nccl.h");
}

std::unique_ptr<DeviceGroup> join_group(const Gpu& /*gpu*/, const std::string& /*key*/,
                                        int /*rank*/, int /*size*/) {
  new_group_key();
  return nullptr;
}

}  // namespace catena::cuda

#endif
