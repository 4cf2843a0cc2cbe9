#include "catena/links/carried_state.h"

#include <utility>

#include "array/step_recording.h"
#include "core/fail.h"

namespace catena {

Variable CarriedState::get() const {
  if (this_thread.recomputation != nullptr) {
    fail<GraphError>("forget",
                     "the function reads state that a link carries, which will have changed by its "
                     "second run; pass the state as an argument, as to LSTM::step");
  }
  if (this_thread.step != nullptr) this_thread.step->use_state(value_, true);
  return *value_;
}

void CarriedState::set(Variable value) const {
  if (config().in_recomputing) return;
  if (this_thread.step != nullptr) this_thread.step->use_state(value_, false);
  *value_ = std::move(value);
}

}  // namespace catena
