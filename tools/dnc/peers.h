#pragma once

#include <catena/distributed.h>

#include "model.h"

namespace catena::dnc_tool {

/// The ranks that make each update together, and share the validation.
class Peers {
 public:
  /// This process alone.
  Peers() = default;
  explicit Peers(const distributed::Communicator& comm)
      : comm_(comm), rank_(comm.rank()), size_(comm.size()) {}

  int size() const { return size_; }
  /// This rank's share, which may be empty: number `rank`, `rank + size` and so on.
  Episodes part_of(const Episodes& episodes) const;

  // These are collective.
  Score total(const Score& own) const;
  /// So that an update follows the mean over all that is due on any rank.
  Variable weigh(const Variable& loss, const Score& own) const;

 private:
  distributed::Communicator comm_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace catena::dnc_tool
