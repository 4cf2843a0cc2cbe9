#include "catena/functions/sparse.h"

#include <algorithm>
#include <vector>

#include "array/routines.h"
#include "array/selection.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"

namespace catena {
namespace {

/// The places of a batch's entries in one block-diagonal matrix. See primitive::SparseProduct.
struct SparsePlaces {
  SparsePlaces transposed() const { return {columns, rows, width, height}; }

  /// Both are -1 for padding.
  Array rows, columns;
  std::int64_t height, width;
};

std::int64_t batch_of_sparse(const CooMatrix& a) {
  return a.data.ndim() == 2 ? a.data.shape()[0] : 1;
}

SparsePlaces checked_places(const char* function, const CooMatrix& a) {
  require_floating(function, a.data.dtype());
  if (a.data.ndim() < 1 || a.data.ndim() > 2 || a.shape.ndim() != 2 || a.shape[0] < 0 ||
      a.shape[1] < 0) {
    fail<ShapeError>(function, "data of shape {} cannot fill sparse matrices of shape {}",
                     a.data.shape(), a.shape);
  }
  for (const Array& each : {a.row, a.col}) {
    require_integer(function, "rows and columns", each.dtype());
    require_same_shape(function, a.data.shape(), each.shape());
    require_same_device(function, a.data.device(), each.device());
  }
  const std::int64_t batch = batch_of_sparse(a);
  const Shape listed{batch, a.data.shape().at(-1)};
  const Array is_padding = a.row.reshape(listed).astype(int64) == -1;
  // Looking each position up in a table checks it, on any device.
  const auto numbered = [&](const Array& positions, std::int64_t length) {
    const Array table = arange(batch * length, int64, positions.device()).reshape({batch, length});
    Selection lookup = select_along_axis(function, table.shape(),
                                         where(is_padding, 0, positions.reshape(listed)), 1);
    lookup.indexing.wraps = false;
    return where(is_padding, -1, lookup.take(table)).reshape({positions.size()});
  };
  return {numbered(a.row, a.shape[0]), numbered(a.col, a.shape[1]), batch * a.shape[0],
          batch * a.shape[1]};
}

Variable sparse_times_dense(const Variable& values, const SparsePlaces& places,
                            const Variable& dense);

/// The entries of `left right'` at the places.
Variable sampled_product(const Variable& left, const SparsePlaces& places, const Variable& right) {
  Array y = allocate(places.rows.shape(), left.dtype(), left.device());
  if (!try_launch(
          primitive::SparseProduct{true},
          {left.array().contiguous(), places.rows, places.columns, right.array().contiguous()},
          {y})) {
    y = where(places.rows < 0, 0,
              sum(left.array()[places.rows] * right.array()[places.columns], 1));
  }
  return record("sparse_matmul_grad", {&left, &right}, std::move(y), {.inputs = 3},
                [places](Backward& pass) {
                  const Variable& g = pass.grad();
                  if (pass.needs(0)) pass.add(0, sparse_times_dense(g, places, pass.input(1)));
                  if (!pass.needs(1)) return;
                  pass.add(1, sparse_times_dense(g, places.transposed(), pass.input(0)));
                });
}

Variable sparse_times_dense(const Variable& values, const SparsePlaces& places,
                            const Variable& dense) {
  const Array y = allocate({places.height, dense.shape()[1]}, float64, dense.device());
  if (!try_launch(
          primitive::SparseProduct{false},
          {values.array().contiguous(), places.rows, places.columns, dense.array().contiguous()},
          {y})) {
    const Array rows = expand_dims(places.rows, 1);
    const Array terms =
        where(rows < 0, 0, expand_dims(values.array(), 1) * dense.array()[places.columns]);
    y.fill(0);
    select_along_axis("sparse_matmul", y.shape(), rows, 0).put(y, terms.astype(float64), true);
  }
  return record("sparse_matmul", {&values, &dense}, y.astype(dense.dtype()),
                {.inputs = bit_if(dense.requires_grad(), 0) | bit_if(values.requires_grad(), 1)},
                [places](Backward& pass) {
                  const Variable& g = pass.grad();
                  if (pass.needs(0)) pass.add(0, sampled_product(g, places, pass.input(1)));
                  if (!pass.needs(1)) return;
                  pass.add(1, sparse_times_dense(pass.input(0), places.transposed(), g));
                });
}

Variable checked_sparse_product(const CooMatrix& a, const Variable& b, MatmulOptions options) {
  constexpr const char* kName = "sparse_matmul";
  const Composite name(kName);
  require_mixable(kName, a.data.dtype(), b.dtype());
  require_same_device(kName, a.data.device(), b.device());
  const SparsePlaces given = checked_places(kName, a);
  const SparsePlaces places = options.transa ? given.transposed() : given;
  if (b.ndim() != a.data.ndim() + 1 || (b.ndim() == 3 && b.shape()[0] != batch_of_sparse(a))) {
    fail<ShapeError>(kName, "sparse data of shape {} and a dense {} are no batches of one length",
                     a.data.shape(), b.shape());
  }
  const Shape shape = product_shape(kName, a.shape, b.shape(), options);
  const Dtype wide = compute_dtype(b.dtype());
  const Variable dense = cast(options.transb ? swapaxes(b, -1, -2) : b, wide);
  const Variable y = sparse_times_dense(reshape(cast(a.data, wide), places.rows.shape()), places,
                                        reshape(dense, {places.width, shape.at(-1)}));
  return cast(reshape(y, shape), raised(b.dtype()));
}

}  // namespace

Variable CooMatrix::to_dense() const {
  const Composite name("to_dense");
  const SparsePlaces places = checked_places("to_dense", *this);
  Shape whole = shape;
  if (data.ndim() == 2) whole.insert(0, data.shape()[0]);
  const Array columns = col.reshape(places.rows.shape()).astype(int64);
  const Array is_padding = places.rows < 0;
  const Array flat = where(is_padding, 0, places.rows * shape[1] + columns);
  const Variable values = where(is_padding, 0, reshape(data, flat.shape()));
  return reshape(scatter_along_axis(values, flat, 0, whole.elements()), whole);
}

CooMatrix to_coo(const Array& x, const ToCooOptions& options) {
  const FunctionScope scope("to_coo");
  require_floating("to_coo", x.dtype());
  if (x.ndim() != 2 && x.ndim() != 3) {
    fail<ShapeError>("to_coo", "needs a matrix or a batch of them, but the shape is {}", x.shape());
  }
  const Array matrices = x.ndim() == 2 ? expand_dims(x, 0) : x;
  std::vector<Arrays> found;
  std::int64_t longest = std::max<std::int64_t>(options.ldnz, 0);
  for (std::int64_t item = 0; item < matrices.shape()[0]; ++item) {
    longest = std::max(longest, found.emplace_back(nonzero(matrices[item]))[0].size());
  }
  const Shape shape{x.shape().at(-2), x.shape().at(-1)};
  const Array data = zeros({matrices.shape()[0], longest}, x.dtype(), x.device());
  const Array row =
      full(data.shape(), -1, position_dtype(std::max(shape[0], shape[1])), x.device());
  const Array col = row.copy();
  for (std::int64_t item = 0; const Arrays& places : found) {
    const Slice used = slice(0, places[0].size());
    data[{item, used}].assign(matrices[{item, places[0], places[1]}]);
    row[{item, used}].assign(places[0]);
    col[{item++, used}].assign(places[1]);
  }
  const auto as_given = [&](const Array& list) { return x.ndim() == 2 ? list[0] : list; };
  return {options.requires_grad ? variable(as_given(data)) : Variable(as_given(data)),
          as_given(row), as_given(col), shape};
}

Variable sparse_matmul(const CooMatrix& a, const Variable& b, const MatmulOptions& options) {
  return checked_sparse_product(a, b, options);
}

Variable sparse_matmul(const Variable& a, const CooMatrix& b, const MatmulOptions& options) {
  const Composite name("sparse_matmul");
  return swapaxes(checked_sparse_product(b, a, {!options.transb, !options.transa}), -1, -2);
}

}  // namespace catena
