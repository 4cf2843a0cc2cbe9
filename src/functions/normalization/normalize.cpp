#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/normalization.h"
#include "functions/normalization/eps.h"
#include "functions/normalization/norm.h"
#include "kernels/tracer.h"

namespace catena {
namespace {

/// Squares are summed in float64, and those of float64 are first divided by the largest.
Array norm_of(const Array& x, AxisMask axes) {
  const Array squares = allocate(reduced_shape(x.shape(), axes, true), float64, x.device());
  if (x.dtype() != float64 || x.size() == 0) {
    launch(primitive::Map{&program_of(Op::square), 0, true}, {x}, {squares});
    return map("normalize", program_of(Op::sqrt), {squares}, x.dtype());
  }
  const Array largest = reduce("normalize", primitive::Fold::max, abs(x), axes, true, float64);
  const Program& scaled = program_of([](Expr v, Expr by) { return square(divide_or_zero(v, by)); });
  launch(primitive::Map{&scaled, 0, true}, {x, largest}, {squares});
  return largest * sqrt(squares);
}

}  // namespace

Variable euclidean_norm(const Variable& x, AxisMask axes) {
  return record(
      "norm", {&x}, norm_of(x.array(), axes), {.inputs = 1, .outputs = 1}, [](Backward& pass) {
        static const auto slope = fuse("norm_grad", [](Expr v, Expr length, Expr g) {
          return where(length == 0, 0, multiply_or_zero(g, v / where(length == 0, 1, length)));
        });
        pass.add(0, slope(pass.input(0), pass.output(), pass.grad()));
      });
}

Variable normalize(const Variable& x, const NormalizeOptions& options) {
  static const auto divided =
      fuse("normalize", [](Expr v, Expr length, Expr eps) { return v / (length + eps); });
  const Composite name("normalize");
  require_floating("normalize", x.dtype());
  require_eps("normalize", options.eps);
  const AxisMask axes = checked_axes("normalize", options.axis, x.ndim());
  const Variable wide = cast(x, compute_dtype(x.dtype()));
  return cast(divided(wide, euclidean_norm(wide, axes), options.eps), raised(x.dtype()));
}

}  // namespace catena
