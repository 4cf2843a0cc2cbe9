// Functions that depend on the order along an axis: scans and sorts.

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"

namespace catena {
namespace {

using primitive::Scan;
using primitive::ScanKind;

/// At each position, the sum of the earlier x, each times the factors that lie strictly between.
/// Its gradients are made of the same function run the other way, and none of them divides.
Variable carried(const Variable& x, const Variable& factors, int axis, bool reverse) {
  Array y = scan({ScanKind::recurrence, axis, true, reverse}, x.array(), factors.array());
  return record("cumprod_grad", {&x, &factors}, std::move(y), {.inputs = 2, .outputs = 1},
                [=](Backward& pass) {
                  Variable back = carried(pass.grad(), pass.input(1), axis, !reverse);
                  if (pass.needs(1)) pass.add(1, back * pass.output());
                  if (pass.needs(0)) pass.add(0, std::move(back));
                });
}

Variable running_product_gradient(const Variable& x, const Variable& g, const Scan& how) {
  const Variable before = cumprod(x, how.axis, {.exclusive = true, .reverse = how.reverse});
  if (how.exclusive) return before * carried(g, x, how.axis, !how.reverse);
  return before * (g + carried(g * x, x, how.axis, !how.reverse));
}

Scan checked_scan(const char* function, ScanKind kind, const Variable& x, std::optional<Axis> axis,
                  ScanOptions options) {
  require_floating(function, x.dtype());
  return {kind, axis ? checked_axis(function, *axis, x.ndim()) : 0, options.exclusive,
          options.reverse};
}

}  // namespace

Variable cumsum(const Variable& x, std::optional<Axis> axis, const ScanOptions& options) {
  const FunctionScope scope("cumsum");
  const Scan how = checked_scan("cumsum", ScanKind::sum, x, axis, options);
  const Variable lines = raised(axis ? x : reshape(x, {-1}));
  return record("cumsum", {&lines}, scan(how, lines.array()), {}, [how](Backward& pass) {
    pass.add(0, cumsum(pass.grad(), how.axis, {how.exclusive, !how.reverse}));
  });
}

Variable cumprod(const Variable& x, std::optional<Axis> axis, const ScanOptions& options) {
  const FunctionScope scope("cumprod");
  const Scan how = checked_scan("cumprod", ScanKind::prod, x, axis, options);
  const Variable lines = raised(axis ? x : reshape(x, {-1}));
  return record(
      "cumprod", {&lines}, scan(how, lines.array()), {.inputs = 1}, [how](Backward& pass) {
        // A partial product may leave the range of a narrower dtype.
        const Variable wide =
            running_product_gradient(cast(pass.input(0), float64), cast(pass.grad(), float64), how);
        pass.add(0, cast(wide, pass.grad().dtype()));
      });
}

Variable sort(const Variable& x, Axis axis, const SortOptions& options) {
  const Composite name("sort");
  require_floating("sort", x.dtype());
  const int along = checked_axis("sort", axis, x.ndim());
  return take_along_axis(x, argsort(x.array(), along, options), along);
}

}  // namespace catena
