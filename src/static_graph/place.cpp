#include "static_graph/place.h"

#include <utility>

namespace catena {

Place::Place(Cell& cell) : cell_(&cell) { cell.references.fetch_add(1, std::memory_order_relaxed); }

bool Place::is_alive() const {
  return cell_ != nullptr ? cell_->handles.load(std::memory_order_relaxed) != 0 : !state_.expired();
}

Variable Place::get() const {
  if (cell_ != nullptr) {
    const GradLock lock(*cell_);
    return cell_->grad;
  }
  const auto state = state_.lock();
  return state != nullptr ? *state : Variable();
}

Variable Place::exchange(Variable value) const {
  if (!is_alive()) return {};
  if (cell_ == nullptr) return std::exchange(*state_.lock(), std::move(value));
  const GradLock lock(*cell_);
  return std::exchange(cell_->grad, std::move(value));
}

}  // namespace catena
