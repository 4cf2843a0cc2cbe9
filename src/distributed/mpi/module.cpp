#include <mpi.h>

#include <array>

#include "distributed/transport.h"

namespace catena::distributed {
namespace {

class MpiRequest final : public Request {
 public:
  /// Calls the function with the arguments and a request.
  template <class Function, class... Arguments>
  static Pending start(Function function, Arguments... arguments) {
    auto request = std::make_unique<MpiRequest>();
    function(arguments..., &request->handle_);
    return request;
  }

  bool is_done() override {
    int done = 0;
    MPI_Test(&handle_, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

 private:
  MPI_Request handle_ = MPI_REQUEST_NULL;
};

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(bool owns_mpi) : owns_mpi_(owns_mpi) {
    for (MPI_Comm& lane : lanes_) MPI_Comm_dup(MPI_COMM_WORLD, &lane);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank_);
    MPI_Comm_free(&machine);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int local_rank() const override { return local_rank_; }

  Pending allgather(Lane lane, const Parts& all) override {
    return MpiRequest::start(MPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_BYTE, all.data, all.sizes.data(),
                             all.offsets.data(), MPI_BYTE, of(lane));
  }
  Pending alltoall(Lane lane, const Parts& sent, const Parts& received) override {
    return MpiRequest::start(MPI_Ialltoallv, sent.data, sent.sizes.data(), sent.offsets.data(),
                             MPI_BYTE, received.data, received.sizes.data(),
                             received.offsets.data(), MPI_BYTE, of(lane));
  }
  Pending broadcast(std::byte* data, int bytes, int root) override {
    return MpiRequest::start(MPI_Ibcast, data, bytes, MPI_BYTE, root, of(Lane::program));
  }
  Pending send(const std::byte* data, int bytes, int destination, int tag) override {
    return MpiRequest::start(MPI_Isend, data, bytes, MPI_BYTE, destination, tag, of(Lane::program));
  }
  Pending receive(std::byte* data, int bytes, int source, int tag) override {
    return MpiRequest::start(MPI_Irecv, data, bytes, MPI_BYTE, source, tag, of(Lane::program));
  }

  int probe(int source, int tag) override {
    int is_there = 0;
    MPI_Status status{};
    MPI_Iprobe(source < 0 ? MPI_ANY_SOURCE : source, tag, of(Lane::program), &is_there, &status);
    return is_there != 0 ? status.MPI_SOURCE : -1;
  }

  void finalize() override {
    if (owns_mpi_) MPI_Finalize();
  }

  bool is_open() const override {
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    return is_finalized == 0;
  }

 private:
  MPI_Comm of(Lane lane) const { return lanes_[static_cast<std::size_t>(lane)]; }

  bool owns_mpi_;
  std::array<MPI_Comm, 2> lanes_{};
  int rank_ = 0;
  int size_ = 1;
  int local_rank_ = 0;
};

Transport* open_mpi() {
  int was_started = 0;
  int threading = 0;
  MPI_Initialized(&was_started);
  if (was_started == 0) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &threading);
  MPI_Query_thread(&threading);
  return threading == MPI_THREAD_MULTIPLE ? new MpiTransport(was_started == 0) : nullptr;
}

}  // namespace
}  // namespace catena::distributed

extern "C" [[gnu::visibility("default")]] const catena::distributed::TransportModule catena_module{
    CATENA_VERSION, catena::distributed::open_mpi};
