#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "catena/data/dataset.h"

namespace catena::detail {

/// What a Dataset is a handle of. It never changes, and its callers check the indices.
class Examples {
 public:
  explicit Examples(std::int64_t size) : size_(size) {}
  virtual ~Examples() = default;

  std::int64_t size() const { return size_; }
  virtual Arrays get(std::int64_t index) const = 0;
  /// A whole batch at once, or nothing if it must be made example by example. It draws no random
  /// numbers.
  virtual Arrays gather(std::span<const std::int64_t> /*indices*/) const { return {}; }

  /// The data set must have examples.
  static const Examples& of(const Dataset& dataset) { return *dataset.examples_; }

  template <class Kind, class... Arguments>
  static Dataset make(Arguments&&... arguments) {
    Dataset dataset;
    dataset.examples_ = std::make_shared<const Kind>(std::forward<Arguments>(arguments)...);
    return dataset;
  }

 private:
  std::int64_t size_;
};

}  // namespace catena::detail

namespace catena::data {

/// `array[indices]`, on the array's device.
Array take_rows(const Array& array, std::span<const std::int64_t> indices);

}  // namespace catena::data
