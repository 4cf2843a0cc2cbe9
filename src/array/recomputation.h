#pragma once

#include <cstddef>

#include "catena/array/array.h"
#include "core/thread_state.h"

// What the layers under `forget` do so that a function's second run repeats its first.
namespace catena {

/// One run of such a function. It is `this_thread.recomputation` while it lives.
class Recomputation {
 public:
  /// The first run fills `states`, and a later one reads them.
  Recomputation(Arrays& states, bool is_first) : states_(states), is_first_(is_first) {}

  /// See `repeatable`. Throws GraphError if a later run asks for other states than the first.
  Array state(const Array& live);
  /// The same check, at the end of a later run.
  void require_all_used() const;

 private:
  Arrays& states_;
  bool is_first_;
  std::size_t next_ = 0;
  Recomputation* outer_ = this_thread.recomputation;
  ConfigScope<Recomputation*> current_{this_thread.recomputation, this};
};

/// Pass state through this where a call changes it in place, as it does running statistics. It is
/// the state itself, but in a recomputation a scratch copy of what the first run found here.
inline Array repeatable(const Array& state) {
  const bool is_plain = this_thread.recomputation == nullptr || !state.defined();
  return is_plain ? state : this_thread.recomputation->state(state);
}

}  // namespace catena
