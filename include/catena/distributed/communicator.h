#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catena/array/array.h"

namespace catena::distributed {

/// How `allreduce` joins the values of the ranks.
enum class Reduction : std::uint8_t { sum, max, min };

/// The processes that `mpirun` has started, each of which is a rank. Without `mpirun` there is one,
/// and MPI is not loaded. Copies are the same communicator; use it on one thread at a time.
///
/// All but `send` and `recv` are collective: every rank makes the same calls in the same order. If
/// they do not, or a rank has ended, the call throws DistributedError. Results are new arrays.
/// Inside `static_graph` only `allreduce` works.
class Communicator {
 public:
  /// The first one starts MPI, and so is collective. Throws DistributedError if that is missing.
  Communicator();

  /// This process's number, from 0, and how many there are.
  int rank() const;
  int size() const;
  /// Its number among those on its machine.
  int local_rank() const;

  /// Gives each rank one of its machine's GPUs, and returns that. Arrays on it then travel through
  /// NCCL. Without this call, or where ranks share a GPU, they go through the host and MPI.
  Device use_gpus() const;

  /// Returns once all ranks have called it.
  void barrier() const;
  /// Joins arrays of one shape and dtype, element by element. Every rank gets the same bits.
  Array allreduce(const Array& x, Reduction reduction = Reduction::sum) const;
  /// The root's array. The others' is not read, and may be `Array()`.
  Array broadcast(const Array& x, int root = 0) const;
  /// On the root the array of each rank, whose shapes may differ, and elsewhere none.
  Arrays gather(const Array& x, int root = 0) const;
  /// The same on every rank.
  Arrays allgather(const Array& x) const;
  std::vector<std::string> allgather(const std::string& bytes) const;
  /// Item `rank()` of the root's list, which has one for each rank. The others' is not read.
  Array scatter(const Arrays& xs, int root = 0) const;

  /// Sends a copy to another rank, and does not wait for that. A tag is from 0 to 10,000.
  void send(const Array& x, int destination, int tag = 0) const;
  /// Waits for the oldest array with this tag from another rank.
  Array recv(int source, int tag = 0) const;
};

}  // namespace catena::distributed
