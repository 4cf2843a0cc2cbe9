#include "functions/linear_algebra/factors.h"

#include "array/routines.h"
#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "catena/array/manipulation.h"

namespace catena {
namespace {

Array rows_in_order(const Array& x, const Array& order) {
  const Array all = broadcast_to(x, broadcast_shapes("solve", x.shape(), order.shape()));
  Shape shape = order.shape();
  while (shape.ndim() < all.ndim()) shape.insert(0, 1);
  return take_along_axis(all, order.reshape(shape), -2);
}

}  // namespace

void require_square_matrices(const char* function, const Variable& a) {
  require_floating(function, a.dtype());
  if (a.ndim() < 2 || a.shape().at(-1) != a.shape().at(-2)) {
    fail<ShapeError>(function, "needs square matrices, but the shape is {}", a.shape());
  }
}

Shape batch_of_matrices(const Shape& shape) {
  return Shape(std::span(shape.begin(), shape.end() - 2));
}

Array listed_matrices(const Array& a) {
  return a.reshape({batch_of_matrices(a.shape()).elements(), a.shape().at(-2), a.shape().at(-1)});
}

Array substituted(const Array& a, const Array& b, primitive::SolveTriangular triangle) {
  Shape shape = product_shape("solve", a.shape(), b.shape(), {});
  Array x = allocate(shape, a.dtype(), a.device());
  shape[shape.ndim() - 1] = a.shape().at(-1);
  launch(triangle, {listed_matrices(broadcast_to(a, shape)), b}, {x});
  return x;
}

LuFactors::LuFactors(const Array& a, const char* refusing) {
  const Array listed = listed_matrices(a);
  const std::int64_t count = listed.shape()[0];
  factors = allocate(listed.shape(), a.dtype(), a.device());
  order = allocate({count, listed.shape()[1]}, int32, a.device());
  sign = allocate({count}, a.dtype(), a.device());
  if (a.size() == 0) {
    sign.fill(1);
  } else {
    launch(primitive::Factorize{primitive::Factorization::lu, refusing}, {listed},
           {factors, order, sign});
  }
  Shape columns = a.shape();
  columns[a.ndim() - 1] = 1;
  factors = factors.reshape(a.shape());
  order = order.reshape(columns);
  sign = sign.reshape(batch_of_matrices(a.shape()));
}

Array LuFactors::solve(const Array& b, bool transpose) const {
  if (!transpose) {
    const Array halfway = substituted(factors, rows_in_order(b, order), {true, true});
    return substituted(factors, halfway, {false, false});
  }
  const Array turned = swapaxes(factors, -1, -2);
  return restore_rows(substituted(turned, substituted(turned, b, {true, false}), {false, true}));
}

Array LuFactors::restore_rows(const Array& x) const { return rows_in_order(x, argsort(order, -2)); }

Array LuFactors::pivots() const { return diagonal(factors, 0, -2, -1); }

Array LuFactors::identity() const {
  return eye(factors.shape().at(-1), factors.dtype(), factors.device());
}

}  // namespace catena
