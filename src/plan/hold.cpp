#include "plan/hold.h"

#include <unordered_map>

#include "core/fork_safe_mutex.h"

namespace catena::plan {
namespace {

using detail::ArrayBody;

auto& held_arrays() {
  static auto* const held = new std::unordered_map<const ArrayBody*, std::weak_ptr<ArrayBody>>;
  return *held;
}

void let_go(ArrayBody* array) {
  {
    const std::scoped_lock lock(fork_safe_mutex<Hold>());
    // Another thread may have taken a new hold in the meantime.
    const auto entry = held_arrays().find(array);
    if (entry != held_arrays().end() && entry->second.expired()) held_arrays().erase(entry);
  }
  detail::release(array);
}

}  // namespace

Hold::Hold(const ArrayBody& array) {
  const std::scoped_lock lock(fork_safe_mutex<Hold>());
  std::weak_ptr<ArrayBody>& known = held_arrays()[&array];
  array_ = known.lock();
  if (array_ != nullptr) return;
  auto* body = const_cast<ArrayBody*>(&array);
  body->references.fetch_add(1, std::memory_order_relaxed);
  known = array_ = std::shared_ptr<ArrayBody>(body, let_go);
}

}  // namespace catena::plan
