#pragma once

#include <memory>

#include "catena/autograd/variable.h"

namespace catena {

/// A variable that one call of a model leaves for the next, such as a recurrent layer's h. Unlike
/// a plain member, it works under `static_graph`, where it leaves each step without its graph.
/// Copies are the same state. `Link::add_state` makes one that moves with its link.
class CarriedState {
 public:
  CarriedState() : value_(std::make_shared<Variable>()) {}
  // There is no move, so it is never left empty.
  CarriedState(const CarriedState&) = default;
  CarriedState& operator=(const CarriedState&) = delete;
  ~CarriedState() = default;

  /// Not `defined()` at first, or after `reset`.
  Variable get() const;
  void set(Variable value) const;
  void reset() const { set({}); }

 private:
  std::shared_ptr<Variable> value_;
};

}  // namespace catena
