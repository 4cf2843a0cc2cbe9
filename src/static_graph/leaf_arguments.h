#pragma once

#include <vector>

#include "catena/static_graph/static_graph.h"

// A plan takes and gives constants. An argument that is a leaf crosses as two of them, its array
// and its gradient, and the step gets a leaf of its own, whose gradient comes back as a result.
namespace catena {

class LeafArguments {
 public:
  /// Rewrites the arguments. Throws RecordingError for one that has a graph.
  explicit LeafArguments(detail::StepValues& arguments);

  /// Throws RecordingError if one is among the variables whose gradients the step uses directly.
  template <class IsUsed>
  void require_apart(const IsUsed& is_used) const {
    for (const Variable& leaf : leaves_) {
      if (is_used(leaf)) refuse_second_way(leaf);
    }
  }
  /// Moves the gradients from the results to the leaves.
  void take_gradients(detail::StepValues& results) const;

  /// The body for rewritten arguments.
  static detail::StepBody adapt(detail::StepBody body);

 private:
  [[noreturn]] static void refuse_second_way(const Variable& leaf);

  Variables leaves_;
};

}  // namespace catena
