#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

// What the library needs of MPI, which lives in a module so that no program links it.
namespace catena::distributed {

/// Each has its own order of collectives, and one thread at a time.
enum class Lane : std::uint8_t { program, gradients };

/// An operation that has begun. Its memory is in use until it is done.
class Request {
 public:
  virtual ~Request() = default;
  /// Also lets MPI get on with it.
  virtual bool is_done() = 0;
};
using Pending = std::unique_ptr<Request>;

/// A buffer cut into one part for each rank, in bytes.
struct Parts {
  std::byte* data;
  std::span<const int> sizes;
  std::span<const int> offsets;
};

/// Nothing here waits for another rank. An error in MPI ends the job, with MPI's message.
class Transport {
 public:
  virtual int rank() const = 0;
  virtual int size() const = 0;
  virtual int local_rank() const = 0;

  /// In place: each rank has filled its own part.
  virtual Pending allgather(Lane lane, const Parts& all) = 0;
  virtual Pending alltoall(Lane lane, const Parts& sent, const Parts& received) = 0;
  virtual Pending broadcast(std::byte* data, int bytes, int root) = 0;
  virtual Pending send(const std::byte* data, int bytes, int destination, int tag) = 0;
  virtual Pending receive(std::byte* data, int bytes, int source, int tag) = 0;
  /// The source of a message that is waiting, or -1. A source of -1 is any.
  virtual int probe(int source, int tag) = 0;
  /// Waits for all ranks, unless the program started MPI itself.
  virtual void finalize() = 0;
  /// False once the program has finalized MPI itself.
  virtual bool is_open() const = 0;

 protected:
  ~Transport() = default;
};

/// What the module exports, as `catena_module`.
struct TransportModule {
  /// That of the library that it was built with.
  const char* version;
  /// Called once. Null if MPI cannot be called from two threads.
  Transport* (*open)();
};

}  // namespace catena::distributed
