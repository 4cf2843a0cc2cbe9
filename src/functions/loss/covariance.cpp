#include <algorithm>
#include <cmath>

#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/covariance_loss.h"
#include "catena/functions/fuse.h"
#include "catena/functions/reduction.h"
#include "functions/loss/operands.h"

namespace catena {
namespace {

/// The centred columns, each with its share of the divisor, so that no total of products
/// overflows where their mean fits.
Variable covariance_factor(const char* function, const Variable& x) {
  static const auto centered =
      fuse("covariance", [](Expr v, Expr center, Expr by) { return (v - center) * by; });
  require_ndim(function, "an input", x.shape(), 2);
  const Variable wide = in_compute_dtype(x);
  const auto rows = static_cast<double>(std::max<std::int64_t>(x.shape()[0], 1));
  return centered(wide, mean(wide, 0), 1 / std::sqrt(rows));
}

/// `x^T x` with zeros on its diagonal.
Variable products_between(const Variable& x) {
  const Array products = matmul(x.array(), x.array(), {.transa = true});
  const std::int64_t size = x.shape()[1];
  restride(products, {size}, {size + 1}).fill(0);
  return record("decov", {&x}, products, {.inputs = 1}, [size](Backward& pass) {
    const Variable both = pass.grad() + transpose(pass.grad());
    pass.add(0, matmul(pass.input(0), where(eye(size, bool_, both.device()), 0, both)));
  });
}

/// Half the sum of their squares. They are symmetric, so the gradient takes one product.
Variable half_squares_between(const Variable& x) {
  const Array products = products_between(x.detach()).array();
  const Array total = allocate({}, x.dtype(), x.device());
  const Program& half_square = program_of([](Expr c) { return 0.5 * c * c; });
  launch(primitive::Map{&half_square, 0, true}, {products}, {total});
  return record("decov", {&x}, total, {.inputs = 1}, [products](Backward& pass) {
    const Variable input = pass.input(0);
    const Variable between = pass.creates_graph() ? products_between(input) : products;
    pass.add(0, matmul(input, between) * (2 * pass.grad()));
  });
}

Variable reduce_covariance(const Variable& covariance, CovarianceReduce reduction) {
  static const auto half_square = fuse("covariance", [](Expr c) { return 0.5 * c * c; });
  return reduction == CovarianceReduce::no ? covariance : sum(half_square(covariance));
}

}  // namespace

Variable cross_covariance(const Variable& y, const Variable& z, const CovarianceOptions& options) {
  constexpr const char* kName = "cross_covariance";
  const Composite name(kName);
  require_float_pair(kName, y, z);
  const Variable left = covariance_factor(kName, y);
  const Variable right = covariance_factor(kName, z);
  if (y.shape()[0] != z.shape()[0]) {
    fail<ShapeError>(kName, "the batch sizes of {} and {} differ", y.shape(), z.shape());
  }
  const Dtype dtype = raised(y.dtype());
  const auto exact = without_mixed_precision();
  return cast(reduce_covariance(matmul(left, right, {.transa = true}), options.reduce), dtype);
}

Variable decov(const Variable& h, const CovarianceOptions& options) {
  const Composite name("decov");
  require_floating("decov", h.dtype());
  const Variable factor = covariance_factor("decov", h);
  const bool sums = options.reduce != CovarianceReduce::no;
  return as_result_of(h, sums ? half_squares_between(factor) : products_between(factor));
}

}  // namespace catena
