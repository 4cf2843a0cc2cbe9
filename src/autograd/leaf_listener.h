#pragma once

#include <span>

#include "autograd/node.h"

namespace catena {

/// Hears of each leaf's gradient as soon as the next `backward` of this thread has completed it.
class LeafListener {
 public:
  /// The pass takes it, so that passes within that one have none.
  static constinit thread_local LeafListener* next;

  /// Before any node runs: all leaves of the pass, in the order in which they will come.
  virtual void expect(std::span<const Cell* const> leaves) = 0;
  /// The gradient may be absent.
  virtual void take(const Cell& leaf, const Variable& gradient) = 0;

 protected:
  ~LeafListener() = default;
};

}  // namespace catena
