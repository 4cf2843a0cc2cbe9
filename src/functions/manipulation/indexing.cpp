// Picking and placing by integer arrays, beyond `get_item`.

#include "catena/functions/indexing.h"

#include <cmath>

#include "array/routines.h"
#include "autograd/precision.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "functions/manipulation/along_axis.h"
#include "functions/manipulation/selecting.h"

namespace catena {
namespace {

/// One element from each line along the last axis.
Selection selection_of_labels(const char* function, const Shape& shape, const Array& labels) {
  Selection selection =
      select_along_axis(function, shape, expand_dims(labels, -1), shape.ndim() - 1);
  selection.indexing.wraps = false;
  return selection;
}

Selection selection_of_slices(const char* function, const Shape& shape, const Array& positions,
                              int axis, bool wraps) {
  std::vector<Index> indices(axis, slice());
  indices.emplace_back(checked_positions(function, positions));
  Selection selection = select_items(function, shape, indices);
  selection.indexing.wraps = wraps;
  return selection;
}

/// It has positions of its own, which a backward rule may keep.
Selection selection_to_fill(const char* function, const Variable& a,
                            const std::vector<Index>& slices, const Variable& b) {
  require_mixable(function, a.dtype(), b.dtype());
  require_same_device(function, a.device(), b.device());
  Selection selection = select_items(function, a.shape(), slices);
  if (!broadcasts_to(b.shape(), selection.items)) {
    fail<ShapeError>(function, "b of shape {} does not fit the selected shape {}", b.shape(),
                     selection.items);
  }
  for (Array& positions : selection.positions) positions = positions.copy();
  return selection;
}

Array filled_copy(const Variable& a, const Selection& selection, const Variable& b, bool adds) {
  Array y = a.array().copy();
  selection.put(y, broadcast_to(b.array(), selection.items), adds);
  return y;
}

/// Along the last axis. The k largest lie in the k groups with the largest maxima, or after the
/// last group, so little of a long line needs sorting.
Array positions_of_largest(const Array& x, std::int64_t k) {
  constexpr std::int64_t kSmallestGroup = 8;
  const auto first_k = [k](const Array& values) {
    return argsort(values, -1, {.descending = true})[{ellipsis, slice(0, k)}];
  };
  const std::int64_t length = x.shape().at(-1);
  const auto group = static_cast<std::int64_t>(std::sqrt(k == 0 ? 0 : length / k));
  if (group < kSmallestGroup) return first_k(x);

  const std::int64_t rows = x.size() / length;
  const std::int64_t grouped = length / group * group;
  const Array lines = x.reshape({rows, length});
  const Array peaks =
      max(lines[{slice(), slice(0, grouped)}].reshape({rows, length / group, group}), 2);
  const Dtype dtype = position_dtype(length);
  const Array members =
      expand_dims(sort(first_k(peaks)).astype(dtype) * group, 2) + arange(group, dtype, x.device());
  const Array rest = arange(grouped, length, 1, dtype, x.device());
  const Array candidates =
      concatenate({members.reshape({rows, k * group}), broadcast_to(rest, {rows, rest.size()})}, 1);
  Shape shape = x.shape();
  shape[x.ndim() - 1] = k;
  return take_along_axis(candidates, first_k(take_along_axis(lines, candidates, 1)), 1)
      .reshape(shape);
}

}  // namespace

Variable taken_along(const char* function, const Variable& x, const Array& positions, int axis,
                     bool wraps) {
  const FunctionScope scope(function);
  return selected(function, x, selection_of_slices(function, x.shape(), positions, axis, wraps));
}

Variable taken_along(const char* function, const Variable& x,
                     const std::vector<std::int64_t>& positions, int axis) {
  const auto beside_x = using_config(&Config::device, x.device());
  return taken_along(function, x, array(positions), axis);
}

Variable take(const Variable& x, const Array& indices, Axis axis) {
  return taken_along("take", x, indices, checked_axis("take", axis, x.ndim()));
}

Variable select_item(const Variable& x, const Variable& t) {
  const Composite name("select_item");
  require_ndim("select_item", "x", x.shape(), 2);
  if (t.shape() != Shape{x.shape()[0]}) {
    fail<ShapeError>("select_item", "t of shape {} does not fit x of shape {}", t.shape(),
                     x.shape());
  }
  return squeeze(
      selected("select_item", x, selection_of_labels("select_item", x.shape(), t.array())), 1);
}

Variable permutate(const Variable& x, const Array& indices, const PermutateOptions& options) {
  constexpr const char* kName = "permutate";
  const Composite name(kName);
  const int axis = checked_axis(kName, options.axis, x.ndim());
  const Shape line{x.shape()[axis]};
  if (indices.shape() != line) {
    fail<ShapeError>(kName, "indices of shape {} do not fit {} along axis {}", indices.shape(),
                     x.shape(), axis);
  }
  if (!options.inv && !this_thread.config.debug) return taken_along(kName, x, indices, axis, false);
  const Array counting = arange(line[0], {}, x.device());
  const Array inverse = zeros_like(counting);
  const Selection places = selection_of_slices(kName, line, indices, 0, false);
  places.put(inverse, counting, false);
  if (this_thread.config.debug && !array_equal(places.take(inverse), counting)) {
    fail<ValueError>(kName, "the indices {} repeat a position", to_string(indices));
  }
  return taken_along(kName, x, options.inv ? inverse : indices, axis, false);
}

Variable scatter_add(const Variable& a, const std::vector<Index>& slices, const Variable& b) {
  const Composite name("scatter_add");
  const Selection selection = selection_to_fill("scatter_add", a, slices, b);
  const Variable items = cast(b, a.dtype());
  return record("scatter_add", {&a, &items}, filled_copy(a, selection, items, true), {},
                [selection, shape = b.shape()](Backward& pass) {
                  if (pass.needs(1)) {
                    pass.add_summed(1, selected("get_item", pass.grad(), selection), shape);
                  }
                  if (pass.needs(0)) pass.add(0, pass.take_grad());
                });
}

Variable scatter_assign(const Variable& a, const std::vector<Index>& slices, const Variable& b) {
  const Composite name("scatter_assign");
  const Selection selection = selection_to_fill("scatter_assign", a, slices, b);
  const Variable items = cast(b, a.dtype());
  return record("scatter_assign", {&a, &items}, filled_copy(a, selection, items, false), {},
                [selection, shape = b.shape()](Backward& pass) {
                  const Variable& g = pass.grad();
                  const Array numbers =
                      arange(selection.items.elements(), {}, g.device()).reshape(selection.items);
                  const Array winners = full(g.shape(), -1, numbers.dtype(), g.device());
                  selection.put(winners, numbers, false);
                  if (pass.needs(0)) pass.add(0, where(winners < 0, g, 0));
                  if (!pass.needs(1)) return;
                  const Array has_won = selection.take(winners) == numbers;
                  pass.add_summed(1, where(has_won, selected("get_item", g, selection), 0), shape);
                });
}

Variable one_hot(const Variable& labels, std::int64_t classes, Dtype dtype) {
  const FunctionScope scope("one_hot");
  if (classes < 0) fail<ValueError>("one_hot", "cannot have {} classes", classes);
  Shape shape = labels.shape();
  shape.push_back(classes);
  const Selection selection = selection_of_labels("one_hot", shape, labels.array());
  Array y = zeros(shape, dtype, labels.device());
  selection.put(y, broadcast_to(ones({}, dtype, labels.device()), selection.items), false);
  return y;
}

TopK top_k(const Variable& x, std::int64_t k, const TopKOptions& options) {
  const Composite name("top_k");
  const int axis = checked_axis("top_k", options.axis, x.ndim());
  if (k < 0 || k > x.shape()[axis]) {
    fail<ShapeError>("top_k", "cannot take {} along axis {} of {}", k, axis, x.shape());
  }
  const Array lines = moveaxis(x.array(), axis, -1);
  const Array found =
      options.largest ? positions_of_largest(lines, k) : argsort(lines)[{ellipsis, slice(0, k)}];
  Array indices = moveaxis(found, -1, axis).contiguous();
  return {take_along_axis(x, indices, axis), std::move(indices)};
}

}  // namespace catena
