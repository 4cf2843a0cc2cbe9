#include "catena/array/creation.h"

#include <cmath>
#include <cstring>

#include "array/routines.h"
#include "catena/array/manipulation.h"

namespace catena {
namespace {

Array filled(Array array, Scalar value) {
  array.fill(value);
  return array;
}

/// 0, 1, 2...
Array counting(std::int64_t count, Dtype dtype, Device device) {
  return scan({primitive::ScanKind::sum, 0, true}, ones({count}, dtype, device));
}

std::int64_t range_length(Scalar start, Scalar stop, Scalar step, bool of_integers) {
  const double length = std::ceil((stop.to_double() - start.to_double()) / step.to_double());
  if (step.to_double() == 0 || !(length < 0x1p59)) {
    fail<ValueError>("arange", "cannot go from {} to {} in steps of {}", start.to_double(),
                     stop.to_double(), step.to_double());
  }
  if (!of_integers) return length > 0 ? static_cast<std::int64_t>(length) : 0;
  const __int128_t distance = __int128_t{stop.to_int64()} - start.to_int64();
  const __int128_t stride = step.to_int64();
  const __int128_t exact = (distance + stride + (stride > 0 ? -1 : 1)) / stride;
  return exact > 0 ? static_cast<std::int64_t>(exact) : 0;
}

}  // namespace

Array empty(const Shape& shape, Dtype dtype, Device device) {
  return allocate(shape, dtype, device);
}
Array full(const Shape& shape, Scalar value, Dtype dtype, Device device) {
  const FunctionScope scope("full");
  return filled(allocate(shape, dtype, device), value);
}
Array zeros(const Shape& shape, Dtype dtype, Device device) {
  const FunctionScope scope("zeros");
  return full(shape, 0, dtype, device);
}
Array ones(const Shape& shape, Dtype dtype, Device device) {
  const FunctionScope scope("ones");
  return full(shape, 1, dtype, device);
}

Array empty_like(const Array& model) { return allocate_like(view_of(model), model.dtype()); }
Array full_like(const Array& model, Scalar value) {
  const FunctionScope scope("full_like");
  return filled(empty_like(model), value);
}
Array zeros_like(const Array& model) {
  const FunctionScope scope("zeros_like");
  return full_like(model, 0);
}
Array ones_like(const Array& model) {
  const FunctionScope scope("ones_like");
  return full_like(model, 1);
}

Array eye(std::int64_t size, Dtype dtype, Device device) {
  const FunctionScope scope("eye");
  Array result = zeros({size, size}, dtype, device);
  diagonal(result).fill(1);
  return result;
}

Array arange(Scalar stop, std::optional<Dtype> dtype, Device device) {
  return arange(0, stop, 1, dtype, device);
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<Dtype> dtype, Device device) {
  const FunctionScope scope("arange");
  const bool of_integers = start.is_integer() && stop.is_integer() && step.is_integer();
  const std::int64_t count = range_length(start, stop, step, of_integers);
  if (!dtype && of_integers) {
    const bool fits = std::in_range<int>(start.to_int64()) && std::in_range<int>(stop.to_int64());
    dtype = fits ? int32 : int64;
  }
  const Dtype exact = of_integers ? int64 : float64;
  const Program& line = program_of([](Expr i, Expr first, Expr by) { return first + i * by; });
  return map("arange", line, {counting(count, exact, device), start, step}, exact)
      .astype(dtype.value_or(config().dtype));
}

Array linspace(double start, double stop, std::int64_t count, Dtype dtype, Device device) {
  const FunctionScope scope("linspace");
  if (count < 0) fail<ValueError>("linspace", "the count {} is negative", count);
  const Program& line = program_of([](Expr i, Expr first, Expr last, Expr steps) {
    return where(i == steps, last, first + i * ((last - first) / steps));
  });
  const std::int64_t steps = count > 1 ? count - 1 : 1;
  return map("linspace", line, {counting(count, float64, device), start, stop, steps}, dtype);
}

Array detail::copy_of(const void* values, std::size_t count, Dtype dtype, const Shape& shape) {
  const FunctionScope scope("array");
  if (std::cmp_not_equal(count, shape.elements())) {
    fail<ShapeError>("array", "{} values do not fill the shape {}", count, shape);
  }
  const Array result = allocate(shape, dtype, Device());
  if (count != 0) std::memcpy(result.mutable_raw_data(), values, count * item_size(dtype));
  return result.to(config().device);
}

Array detail::stack_rows(const Arrays& rows) {
  const FunctionScope scope("array");
  for (const Array& row : rows) require_same_shape("array", rows[0].shape(), row.shape());
  return stack_arrays(rows);
}

}  // namespace catena
