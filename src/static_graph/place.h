#pragma once

#include <memory>

#include "autograd/node.h"

namespace catena {

/// Where an array waits from one call of a step to the next: a gradient, or a CarriedState. It
/// keeps neither's owner alive.
class Place {
 public:
  explicit Place(Cell& cell);
  explicit Place(const std::shared_ptr<Variable>& state) : state_(state) {}

  bool is_alive() const;
  /// Null for a state.
  const Cell* cell() const { return cell_.get(); }
  /// A place that is not alive is empty, and stays so.
  Variable get() const;
  /// Whether it is a state through which an eager step would send a gradient that someone can see.
  bool would_lose_gradient() const;
  Variable exchange(Variable value) const;

 private:
  struct ReleaseEdge {
    void operator()(Cell* cell) const { release_edge(cell); }
  };

  std::unique_ptr<Cell, ReleaseEdge> cell_;
  std::weak_ptr<Variable> state_;
};

}  // namespace catena
