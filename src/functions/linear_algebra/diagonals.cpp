// Diagonals and triangles of matrices.

#include <algorithm>

#include "autograd/record.h"
#include "catena/array/arithmetic.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/linear_algebra.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

/// The adjoint of `diagonal`.
Variable on_diagonal(const char* function, const Variable& x, const Shape& shape,
                     std::int64_t offset, Axis axis1, Axis axis2) {
  Array y = zeros(shape, x.dtype(), x.device());
  diagonal(y, offset, axis1, axis2).assign(x.array());
  return record(function, {&x}, std::move(y), {},
                [=](Backward& pass) { pass.add(0, diagonal(pass.grad(), offset, axis1, axis2)); });
}

Variable triangle_of(const char* function, const Variable& x, std::int64_t offset, bool lower) {
  const Composite name(function);
  if (x.ndim() < 2) fail<ShapeError>(function, "needs matrices, but the shape is {}", x.shape());
  const std::int64_t rows = x.shape().at(-2);
  const std::int64_t columns = x.shape().at(-1);
  offset = std::clamp(offset, -rows, columns);
  // The mask is constant along each diagonal, so it is a view of one line.
  const Array line = zeros({rows + columns + 1}, bool_, x.device());
  line[lower ? slice(0, rows + offset + 1) : slice(rows + offset)].fill(true);
  return where(restride(line, {rows, columns}, {-1, 1}, rows), x, 0);
}

}  // namespace

Variable diagonal(const Variable& x, std::int64_t offset, Axis axis1, Axis axis2) {
  return record("diagonal", {&x}, diagonal(x.array(), offset, axis1, axis2), {},
                [=, shape = x.shape()](Backward& pass) {
                  pass.add(0,
                           on_diagonal("diagonal_grad", pass.grad(), shape, offset, axis1, axis2));
                });
}

Variable diag_embed(const Variable& x) {
  const FunctionScope scope("diag_embed");
  if (x.ndim() == 0) fail<ShapeError>("diag_embed", "needs at least one axis");
  Shape shape = x.shape();
  shape.push_back(shape.at(-1));
  return on_diagonal("diag_embed", x, shape, 0, -2, -1);
}

Variable tril(const Variable& x, std::int64_t offset) {
  return triangle_of("tril", x, offset, true);
}

Variable triu(const Variable& x, std::int64_t offset) {
  return triangle_of("triu", x, offset, false);
}

}  // namespace catena
