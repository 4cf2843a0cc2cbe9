#pragma once

#include <concepts>

#include "catena/autograd/variable.h"
#include "catena/core/scalar.h"

namespace catena {

/// A variable, an array or a number, as an argument. It borrows, so do not store one.
class Argument {
 public:
  Argument(const Variable& variable) : variable_(&variable), array_(&variable.array()) {}
  Argument(const Array& array) : array_(&array) {}
  template <std::convertible_to<Scalar> T>
  Argument(T number) : scalar_(number) {}

  /// Null for an array or a number.
  const Variable* variable() const { return variable_; }
  /// Null for a number.
  const Array* array() const { return array_; }
  /// The number, if it is one.
  Scalar scalar() const { return scalar_; }

 private:
  const Variable* variable_ = nullptr;
  const Array* array_ = nullptr;
  Scalar scalar_;
};

}  // namespace catena
