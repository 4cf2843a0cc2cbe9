#pragma once

#include <memory>

#include "catena/core/view.h"

namespace catena::plan {

/// Keeps an array alive. All holds on one array count as a single reference, so they can tell when
/// the program has let go of it.
class Hold {
 public:
  explicit Hold(const detail::ArrayBody& array);

  const detail::ArrayBody& array() const { return *array_; }
  bool is_abandoned() const { return array_->references.load(std::memory_order_relaxed) == 1; }

 private:
  std::shared_ptr<detail::ArrayBody> array_;
};

}  // namespace catena::plan
