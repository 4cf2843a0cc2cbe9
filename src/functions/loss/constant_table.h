#pragma once

#include <cstdint>
#include <mutex>
#include <vector>

#include "array/step_recording.h"
#include "catena/array/creation.h"

namespace catena {

/// Values that never change, with a copy on each device that has asked for them.
class ConstantTable {
 public:
  template <Element T>
  ConstantTable(const std::vector<T>& values, const Shape& shape) {
    const auto on_host = using_device(Device());
    const InitializationScope once;
    copies_.push_back(array(values, shape));
  }

  Array on(Device device) const {
    const std::scoped_lock lock(mutex_);
    for (const Array& copy : copies_) {
      if (copy.device() == device) return copy;
    }
    const InitializationScope once;
    return copies_.emplace_back(copies_[0].to(device));
  }

 private:
  mutable std::mutex mutex_;
  mutable Arrays copies_;
};

}  // namespace catena
