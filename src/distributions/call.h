#pragma once

#include <string>

#include "autograd/record.h"
#include "catena/distributions/distribution.h"

// What the constructors and methods of all built-in distributions do with their arguments.
namespace catena::distributions {

[[noreturn]] void refuse_method(const std::string& distribution, const char* method);

/// The axes of a, then those of b.
Shape chained(Shape a, const Shape& b);
Shape without_last(Shape shape, int axes = 1);

/// Throws unless the parameter is defined and of floats.
void require_parameter(const char* distribution, const Variable& parameter);

/// The one of two options that is given, checked as a parameter.
const Variable& one_of(const char* distribution, const char* names, const Variable& a,
                       const Variable& b);

/// The batch shape of a parameter with one or more values along its last axis.
Shape batch_of_vectors(const char* distribution, const Variable& parameter);

/// Throws ShapeError unless x ends with the event shape and broadcasts against the batch shape.
void require_points(const char* function, const Distribution& distribution, const Variable& x);

/// The scope of one method. It names the method, and converts to the dtype that it works in and
/// back, so that a half type is rounded only once.
class Call {
 public:
  /// For formulas with `lgamma`, whose terms cancel, `is_wide` asks for float64.
  Call(const char* function, const Variable& parameter, bool is_wide = false);

  const char* function() const { return function_; }
  Dtype result_dtype() const { return result_; }
  Dtype work_dtype() const { return work_; }
  Device device() const { return device_; }

  /// A parameter or a point. One that needs a gradient must have the first parameter's dtype.
  Variable in(const Variable& x) const;
  Variable out(const Variable& y) const;

 private:
  Composite composite_;
  const char* function_;
  Dtype result_;
  Dtype work_;
  Device device_;
};

}  // namespace catena::distributions
