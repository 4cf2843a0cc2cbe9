#include "array/recomputation.h"

#include "core/fail.h"

namespace catena {
namespace {

[[noreturn]] void refuse_other_states() {
  fail<GraphError>("forget",
                   "the function's second run drew other random numbers or changed other state "
                   "than its first");
}

}  // namespace

Array Recomputation::state(const Array& live) {
  if (is_first_) {
    Array used = outer_ != nullptr ? outer_->state(live) : live;
    states_.push_back(used.copy());
    return used;
  }
  if (next_ == states_.size() || states_[next_].shape() != live.shape() ||
      states_[next_].dtype() != live.dtype()) {
    refuse_other_states();
  }
  return states_[next_++].copy();
}

void Recomputation::require_all_used() const {
  if (next_ != states_.size()) refuse_other_states();
}

}  // namespace catena
