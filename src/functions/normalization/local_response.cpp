#include "catena/functions/local_response.h"

#include <algorithm>

#include "array/routines.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/functions/fuse.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"

namespace catena {
namespace {

/// Adds to each channel those within `reach` of it. That is its own adjoint.
Variable sum_neighbours(const Variable& x, std::int64_t reach) {
  const Array& values = x.array();
  const Array sums = empty_like(values);
  sums.assign(values);
  for (std::int64_t distance = 1; distance <= reach; ++distance) {
    const std::vector<Index> front{slice(), slice(0, -distance)};
    const std::vector<Index> back{slice(), slice(distance)};
    get_item(sums, front) += get_item(values, back);
    get_item(sums, back) += get_item(values, front);
  }
  return record("sum_neighbours", {&x}, sums, {},
                [reach](Backward& pass) { pass.add(0, sum_neighbours(pass.grad(), reach)); });
}

}  // namespace

Variable local_response_normalization(const Variable& x, const LocalResponseOptions& options) {
  constexpr const char* kName = "local_response_normalization";
  static const auto damped = fuse(kName, [](Expr v, Expr squares, Expr k, Expr alpha, Expr beta) {
    // As an output, the factor is kept for the backward pass instead of being computed again.
    const Expr factor = exp(-beta * log(k + alpha * squares));
    return std::array{v * factor, factor};
  });
  const Composite name(kName);
  require_floating(kName, x.dtype());
  if (x.ndim() < 2) {
    fail<ShapeError>(kName, "x must have 2 dimensions or more, but its shape is {}", x.shape());
  }
  if (options.n < 1) fail<ValueError>(kName, "n must be at least 1, but it is {}", options.n);
  // Squares may leave the range of x's dtype.
  const Variable wide = cast(x, x.dtype() == float16 ? float32 : float64);
  const Variable squares = sum_neighbours(square(wide), std::min(options.n / 2, x.shape()[1] - 1));
  return cast(damped(wide, squares, options.k, options.alpha, options.beta)[0], x.dtype());
}

}  // namespace catena
