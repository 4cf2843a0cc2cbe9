#pragma once

#include <optional>
#include <span>

#include "array/internal.h"
#include "catena/array/arithmetic.h"
#include "catena/array/reduction.h"

// The checked cores of the array routines, which the differentiable functions share.
namespace catena {

enum class Takes : std::uint8_t { floats, numbers, anything };

inline void require_kind(const char* function, Takes takes, Dtype dtype) {
  if (takes == Takes::floats) require_floating(function, dtype);
  if (takes == Takes::numbers && dtype == bool_) {
    fail<DtypeError>(function, "needs numbers, but got bool");
  }
}

/// The dtype of positions along an axis of this length.
constexpr Dtype position_dtype(std::int64_t length) {
  return length - 1 > INT32_MAX ? int64 : int32;
}

/// Refuses a view in which several elements are one.
void require_writable(const char* function, const Array& target);

bool may_overlap(const Array& a, const Array& b);

/// Checks that the value broadcasts to the target, and copies it if a write could change it.
Array safe_source(const char* function, const Array& value, const Array& target);

/// `total += addend`, summed over the axes along which total would be broadcast, for which it must
/// be dense.
void add_into(const Array& total, const Array& addend);

/// With the reduced axes left out, or of length 1.
Shape reduced_shape(const Shape& shape, AxisMask axes, bool keepdims);

Array reduce(const char* function, primitive::Fold fold, const Array& x, AxisMask axes,
             bool keepdims, Dtype dtype);

/// A view of a reduction's result, with or without its reduced axes, at the original shape.
Array expand(const Array& reduced, AxisMask axes, const Shape& shape);

/// Scans x, with `factors` for a recurrence.
Array scan(const primitive::Scan& how, const Array& x, const Array& factors = {});

/// The arrays are not empty, and `axis` is checked.
Array join(const char* function, std::span<const Operand> parts, int axis);

/// The shape of the product of two operands of two or more axes.
Shape product_shape(const char* function, const Shape& a, const Shape& b, MatmulOptions options);

/// The shapes at which matmul's operands are matrices, and the shape of its result.
struct MatmulShapes {
  MatmulShapes(const Shape& left, const Shape& right, MatmulOptions given);

  Shape a;
  Shape b;
  MatmulOptions options;
  Shape result;
};

}  // namespace catena
