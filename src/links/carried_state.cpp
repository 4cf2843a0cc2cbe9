#include "catena/links/carried_state.h"

#include <utility>

#include "array/step_recording.h"

namespace catena {

Variable CarriedState::get() const {
  if (this_thread.step != nullptr) this_thread.step->use_state(value_, true);
  return *value_;
}

void CarriedState::set(Variable value) const {
  if (this_thread.step != nullptr) this_thread.step->use_state(value_, false);
  *value_ = std::move(value);
}

}  // namespace catena
