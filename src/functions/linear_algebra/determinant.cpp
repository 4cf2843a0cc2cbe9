#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/reduction.h"
#include "functions/linear_algebra/factors.h"

namespace catena {
namespace {

Variable beside_matrices(const Variable& x) { return expand_dims(expand_dims(x, -1), -1); }

/// Divides by no pivot. With d the diagonal of U, element (i, j) of U's adjugate is that of the
/// inverse of I + W, times the d before i and after j; W is U times the d strictly between.
Array cofactors_from(const LuFactors& lu) {
  const Array d = lu.pivots();
  const Array positions = arange(d.shape().at(-1), int32, d.device());
  const Array is_above = positions > expand_dims(positions, 1);
  const Array between = cumprod(where(is_above, expand_dims(d, -2), 1), -1, {.exclusive = true});
  const Array before = cumprod(d, -1, {.exclusive = true}) * expand_dims(lu.sign, -1);
  const Array after = cumprod(d, -1, {.exclusive = true, .reverse = true});
  const Array of_upper = substituted(swapaxes(lu.factors * between, -1, -2),
                                     lu.identity() * expand_dims(before, -2), {true, true}) *
                         expand_dims(after, -1);
  return lu.restore_rows(substituted(swapaxes(lu.factors, -1, -2), of_upper, {false, true}));
}

/// The gradient of the determinant. That is linear in each row, so the derivative of this along g
/// is a sum of itself over matrices that have one row of g each.
Variable cofactors_of(const Variable& a, const LuFactors& lu) {
  return record("det_grad", {&a}, cofactors_from(lu), {.inputs = 1}, [](Backward& pass) {
    const Shape shape = pass.grad().shape();
    const std::int64_t n = shape.at(-1);
    const Shape listed{batch_of_matrices(shape).elements(), 1, n, n};
    const Array is_replaced = expand_dims(eye(n, bool_, pass.grad().device()), -1);
    const Variable mixed =
        where(is_replaced, reshape(pass.grad(), listed), reshape(pass.input(0), listed));
    const Variable each = cofactors_of(mixed, LuFactors(mixed.array()));
    pass.add(0, reshape(sum(where(is_replaced, 0, each), 1), shape));
  });
}

Variable checked_determinant(const char* function, const Variable& a) {
  const Composite name(function);
  require_square_matrices(function, a);
  // A product of some pivots may leave the range of a narrower dtype.
  const Variable wide = cast(a, float64);
  const LuFactors lu(wide.array());
  const Variable y =
      record("det", {&wide}, prod(lu.pivots(), -1) * lu.sign, {.inputs = 1}, [lu](Backward& pass) {
        pass.add(0, beside_matrices(pass.grad()) * cofactors_of(pass.input(0), lu));
      });
  return cast(y, raised(a.dtype()));
}

}  // namespace

Variable det(const Variable& a) { return checked_determinant("det", a); }

Variable batch_det(const Variable& a) {
  require_ndim("batch_det", "a", a.shape(), 3);
  return checked_determinant("batch_det", a);
}

SignedLogDet slogdet(const Variable& a) {
  const Composite name("slogdet");
  require_square_matrices("slogdet", a);
  const Variable wide = cast(a, compute_dtype(a.dtype()));
  const LuFactors lu(wide.array());
  const Array d = lu.pivots();
  const Array sign = prod(where(d > 0, 1, where(d < 0, -1, d)), -1) * lu.sign;
  const Variable y =
      record("slogdet", {&wide}, sum(log(abs(d)), -1), {.inputs = 1}, [lu](Backward& pass) {
        const Variable g = beside_matrices(pass.grad());
        const Variable slopes = swapaxes(inverse_of(pass.input(0), lu), -1, -2);
        // A singular matrix whose result is unused must add nothing.
        pass.add(0, g * where((g.array() != 0) | isfinite(slopes.array()), slopes, 0));
      });
  return {sign.astype(raised(a.dtype())), cast(y, raised(a.dtype()))};
}

}  // namespace catena
