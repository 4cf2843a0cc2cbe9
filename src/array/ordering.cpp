// Routines that depend on the order along an axis: scans and sorts.

#include "array/routines.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"

namespace catena {
namespace {

Array computable(const Array& x) { return x.astype(compute_dtype(x.dtype())).contiguous(); }

Array running(const char* function, primitive::ScanKind kind, const Array& x,
              std::optional<Axis> axis, ScanOptions options) {
  const FunctionScope scope(function);
  const int along = axis ? checked_axis(function, *axis, x.ndim()) : 0;
  return scan({kind, along, options.exclusive, options.reverse}, axis ? x : x.reshape({-1}));
}

}  // namespace

Array scan(const primitive::Scan& how, const Array& x, const Array& factors) {
  Array result = allocate(x.shape(), compute_dtype(x.dtype()), x.device());
  if (factors.defined()) {
    launch(how, {computable(x), computable(factors)}, {result});
  } else {
    launch(how, {computable(x)}, {result});
  }
  return is_floating(x.dtype()) ? result.astype(x.dtype()) : result;
}

Array cumsum(const Array& x, std::optional<Axis> axis, const ScanOptions& options) {
  return running("cumsum", primitive::ScanKind::sum, x, axis, options);
}

Array cumprod(const Array& x, std::optional<Axis> axis, const ScanOptions& options) {
  return running("cumprod", primitive::ScanKind::prod, x, axis, options);
}

Array argsort(const Array& x, Axis axis, const SortOptions& options) {
  const FunctionScope scope("argsort");
  const int along = checked_axis("argsort", axis, x.ndim());
  const Array rows = computable(moveaxis(x, along, -1));
  const Array order = allocate(rows.shape(), position_dtype(x.shape()[along]), x.device());
  launch(primitive::Argsort{options.descending}, {rows}, {order});
  return moveaxis(order, -1, along);
}

Array sort(const Array& x, Axis axis, const SortOptions& options) {
  const FunctionScope scope("sort");
  const int along = checked_axis("sort", axis, x.ndim());
  return take_along_axis(x, argsort(x, along, options), along);
}

}  // namespace catena
