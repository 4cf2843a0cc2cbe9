#include "static_graph/place.h"

#include <utility>

#include "catena/core/config.h"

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

bool Place::would_lose_gradient() const {
  const auto state = state_.lock();
  const Cell* cell = state != nullptr ? VariableAccess::cell(*state) : nullptr;
  return cell != nullptr && config().enable_backprop &&
         (cell->creator != nullptr || cell->handles != 1);
}

Variable Place::exchange(Variable value) const {
  if (!is_alive()) return {};
  if (cell_ == nullptr) return std::exchange(*state_.lock(), std::move(value));
  const GradLock lock(*cell_);
  return std::exchange(cell_->grad, std::move(value));
}

}  // namespace catena
