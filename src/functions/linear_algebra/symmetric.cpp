// Factorisations of symmetric matrices.

#include <array>
#include <limits>

#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/arithmetic.h"
#include "catena/functions/fuse.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"
#include "functions/linear_algebra/factors.h"

namespace catena {
namespace {

Variable symmetric_part(const Variable& x) { return (x + swapaxes(x, -1, -2)) * 0.5; }

void add_cholesky_gradient(Backward& pass) {
  const Variable l = pass.output();
  const Variable inner = matmul(l, tril(pass.grad()), {.transa = true});
  const Variable mirrored = tril(inner) + swapaxes(tril(inner, -1), -1, -2);
  const Variable half = solve_triangular(l, mirrored, {.transpose = true});
  pass.add(0,
           symmetric_part(solve_triangular(l, swapaxes(half, -1, -2), {.transpose = true})) * 0.5);
}

void add_eigh_gradient(Backward& pass) {
  static const auto over_gap = fuse("eigh_grad", [](Expr x, Expr left, Expr right) {
    return where(left == right, 0, x / where(left == right, 1, right - left));
  });
  const Variable vectors = pass.output(1);
  Variable inner;
  if (pass.grad(0).defined()) inner = diag_embed(pass.grad(0));
  if (pass.grad(1).defined()) {
    const Variable values = pass.output(0);
    accumulate(inner, over_gap(matmul(vectors, pass.grad(1), {.transa = true}),
                               expand_dims(values, -1), expand_dims(values, -2)));
  }
  pass.add(0, symmetric_part(matmul(matmul(vectors, inner), vectors, {.transb = true})));
}

/// The eigenvalues and eigenvectors of float64 matrices, in the form that `eigh` promises.
std::array<Variable, 2> eigensystem_of(const Array& a) {
  const Array lower = listed_matrices(a);
  const std::int64_t n = lower.shape()[1];
  Shape line = a.shape();
  line.erase(-1);
  if (a.size() == 0) return {empty(line, float64, a.device()), empty_like(a)};
  const Array positions = arange(n, int32, a.device());
  const Array whole = where(positions > expand_dims(positions, 1), swapaxes(lower, 1, 2), lower);
  const Array is_finite = all(isfinite(whole), {1, 2}, {.keepdims = true});
  Array rows = allocate(lower.shape(), float64, a.device());
  Array values = allocate({lower.shape()[0], n, 1}, float64, a.device());
  launch(primitive::Factorize{primitive::Factorization::eigh}, {where(is_finite, whole, 0)},
         {rows, values});

  constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
  const Array order = argsort(values, 1);
  values = where(is_finite, take_along_axis(values, order, 1), kUndefined);
  rows = take_along_axis(rows, order, 1);
  const Array largest = take_along_axis(rows, expand_dims(argmax(abs(rows), 2), 2), 2);
  rows = rows * where(is_finite, largest / abs(largest), kUndefined);
  return {values.reshape(line), swapaxes(rows.reshape(a.shape()), -1, -2)};
}

}  // namespace

Variable cholesky(const Variable& a) {
  const Composite name("cholesky");
  require_square_matrices("cholesky", a);
  const Variable wide = cast(a, compute_dtype(a.dtype()));
  const Array turned = swapaxes(listed_matrices(wide.array()), 1, 2);
  const Array upper = allocate(turned.shape(), wide.dtype(), a.device());
  launch(primitive::Factorize{primitive::Factorization::cholesky, "cholesky"}, {turned}, {upper});
  const Variable l = record("cholesky", {&wide}, swapaxes(upper.reshape(a.shape()), -1, -2),
                            {.outputs = 1}, add_cholesky_gradient);
  return cast(l, raised(a.dtype()));
}

Eigensystem eigh(const Variable& a) {
  const Composite name("eigh");
  require_square_matrices("eigh", a);
  const Variable wide = cast(a, float64);
  std::array results = eigensystem_of(wide.array());
  record_all("eigh", std::array{&wide}, results, {.outputs = 3}, add_eigh_gradient);
  return {cast(results[0], raised(a.dtype())), cast(results[1], raised(a.dtype()))};
}

}  // namespace catena
