// Moving axes and elements about, and repeating them.

#include "catena/functions/rearranging.h"

#include <algorithm>
#include <array>

#include "array/routines.h"
#include "autograd/basic_functions.h"
#include "autograd/record.h"
#include "catena/array/creation.h"
#include "catena/array/manipulation.h"
#include "catena/functions/manipulation.h"
#include "catena/functions/math.h"
#include "catena/functions/reduction.h"
#include "functions/manipulation/along_axis.h"

namespace catena {
namespace {

Variable flipped_axes(const char* function, const Variable& x, const Axes& axes) {
  const AxisMask mask = checked_axes(function, axes, x.ndim());
  Array y = x.array();
  for (int axis = 0; axis < x.ndim(); ++axis) {
    if (has_bit(mask, axis)) y = flip(y, axis);
  }
  return record(function, {&x}, std::move(y), {},
                [axes](Backward& pass) { pass.add(0, flip(pass.take_grad(), axes)); });
}

void require_inside_elements(const Variable& x, const Shape& shape, const Strides& strides,
                             std::int64_t offset) {
  __int128_t lowest = offset;
  __int128_t highest = offset;
  for (int axis = 0; axis < shape.ndim(); ++axis) {
    (strides[axis] < 0 ? lowest : highest) += __int128_t{shape[axis] - 1} * strides[axis];
  }
  if (lowest < 0 || highest >= x.size()) {
    fail<ShapeError>("as_strided", "the shape {} with strides {} from {} leaves the {} elements",
                     shape, strides, offset, x.size());
  }
}

/// Joins along the axis, once each variable has `ndim` axes or more.
Variable stacked_at_least(const char* function, Variables xs, int ndim, int axis) {
  const Composite name(function);
  if (xs.empty()) fail<ValueError>(function, "needs at least one variable");
  for (Variable& x : xs) {
    while (x.ndim() < ndim) x = expand_dims(x, x.ndim() < 2 ? 0 : 2);
  }
  axis = std::min(axis, xs[0].ndim() - 1);
  for (const Variable& x : xs) {
    Shape shape = xs[0].shape();
    if (x.ndim() == shape.ndim()) shape[axis] = x.shape()[axis];
    if (x.shape() != shape) {
      fail<ShapeError>(function, "cannot join {} and {} along axis {}", xs[0].shape(), x.shape(),
                       axis);
    }
  }
  return concat(xs, axis);
}

void check_image_blocks(const char* function, const Variable& x, std::int64_t r) {
  require_ndim(function, "x", x.shape(), 4);
  if (r < 1 || r > INT32_MAX) fail<ValueError>(function, "cannot make blocks of size {}", r);
}

/// Copies between depth and space, each the other's adjoint, into the layout of x.
Variable with_blocks_moved(const char* function, const Variable& x, const Shape& shape,
                           std::int64_t r, bool to_space) {
  Array y = allocate(shape, strides_like(shape, x.array().strides()), x.dtype(), x.device());
  const Array& deep = to_space ? x.array() : y;
  const Array& wide = to_space ? y : x.array();
  const Shape& small = deep.shape();
  const Shape blocks{small[0], r, wide.shape()[1], small[2], small[3]};
  const Strides& d = deep.strides();
  const Strides& w = wide.strides();
  // A column of the blocks at a time, or the innermost loop would be only r long.
  for (std::int64_t j = 0; j < r && y.size() != 0; ++j) {
    const std::int64_t group = blocks[2] * d[1];
    const Array depth = restride(deep, blocks, {d[0], r * group, d[1], d[2], d[3]}, j * group);
    const Array space = restride(wide, blocks, {w[0], w[2], w[1], r * w[2], r * w[3]}, j * w[3]);
    to_space ? space.assign(depth) : depth.assign(space);
  }
  return record(function, {&x}, std::move(y), {}, [=](Backward& pass) {
    pass.add(0, to_space ? space2depth(pass.grad(), r) : depth2space(pass.grad(), r));
  });
}

void require_repeat_count(const char* function, std::int64_t count) {
  if (count < 0) fail<ValueError>(function, "cannot repeat {} times", count);
}

/// Makes the axis `count` times as long, by repeating each of its slices or the whole of it.
Variable repeated_along(const char* function, const Variable& x, int axis, std::int64_t count,
                        bool each_slice) {
  require_repeat_count(function, count);
  const AxisMask outer = (1U << (each_slice ? axis + 1 : axis)) - 1;
  const Shape runs{reduced_shape(x.shape(), ~outer, false).elements(), count,
                   reduced_shape(x.shape(), outer, false).elements()};
  Shape shape = x.shape();
  shape[axis] = Shape{shape[axis], count}.elements();
  Array y = broadcast_to(x.array().reshape({runs[0], 1, runs[2]}), runs).copy().reshape(shape);
  return record(function, {&x}, std::move(y), {}, [runs, shape = x.shape()](Backward& pass) {
    pass.add(0, reshape(sum(reshape(pass.grad(), runs), 1), shape));
  });
}

}  // namespace

Variable flatten(const Variable& x) {
  const Composite name("flatten");
  return reshape(x, {x.size()});
}

Variable flip(const Variable& x, const Axes& axis) { return flipped_axes("flip", x, axis); }

Variable fliplr(const Variable& x) { return flipped_axes("fliplr", x, 1); }

Variable flipud(const Variable& x) { return flipped_axes("flipud", x, 0); }

Variable moveaxis(const Variable& x, const Axes& source, const Axes& destination) {
  const Composite name("moveaxis");
  const int ndim = x.ndim();
  const AxisMask moved = checked_axes("moveaxis", source, ndim);
  const AxisMask taken = checked_axes("moveaxis", destination, ndim);
  const Shape& from = source.list();
  const Shape& to = destination.list();
  if (from.ndim() != to.ndim() || source.is_all() || destination.is_all()) {
    fail<AxisError>("moveaxis", "cannot move the axes {} to {}", from, to);
  }
  std::array<int, kMaxDims> order{};
  for (int i = 0; i < from.ndim(); ++i) order[(to[i] + ndim) % ndim] = static_cast<int>(from[i]);
  for (int place = 0, axis = 0; place < ndim; ++place) {
    if (has_bit(taken, place)) continue;
    while (has_bit(moved, axis)) ++axis;
    order[place] = axis++;
  }
  return transpose(x, Axes(std::span(order).first(ndim)));
}

Variable rollaxis(const Variable& x, Axis axis, Axis start) {
  const Composite name("rollaxis");
  const int from = checked_axis("rollaxis", axis, x.ndim());
  const int before =
      start.value() == x.ndim() ? x.ndim() : checked_axis("rollaxis", start, x.ndim());
  return moveaxis(x, from, from < before ? before - 1 : before);
}

Variable as_strided(const Variable& x, const Shape& shape, const Strides& strides,
                    std::int64_t storage_offset) {
  const FunctionScope scope("as_strided");
  if (shape.ndim() != strides.ndim()) {
    fail<ShapeError>("as_strided", "the strides {} do not fit the shape {}", strides, shape);
  }
  const bool is_empty = shape.elements() == 0;
  if (!is_empty) require_inside_elements(x, shape, strides, storage_offset);
  const auto view = [=](const Array& all) {
    return is_empty ? empty(shape, all.dtype(), all.device())
                    : restride(all, shape, strides, storage_offset);
  };
  return record("as_strided", {&x}, view(x.array().contiguous()), {},
                [view, whole = x.shape()](Backward& pass) {
                  const Variable g = flatten(pass.grad());
                  const Array places =
                      view(arange(whole.elements(), {}, g.device())).reshape(g.shape());
                  pass.add(0, reshape(scatter_along_axis(g, places, 0, whole.elements()), whole));
                });
}

Variable copy(const Variable& x, std::optional<Device> dst) {
  const Composite name("copy");
  if (!dst) return copy_of(x);
  return *dst == x.device() ? identity(x) : x.to(*dst);
}

Variable hstack(const Variables& xs) { return stacked_at_least("hstack", xs, 1, 1); }

Variable vstack(const Variables& xs) { return stacked_at_least("vstack", xs, 2, 0); }

Variable dstack(const Variables& xs) { return stacked_at_least("dstack", xs, 3, 2); }

Variable depth2space(const Variable& x, std::int64_t r) {
  const Composite name("depth2space");
  check_image_blocks("depth2space", x, r);
  const Shape& shape = x.shape();
  if (shape[1] % (r * r) != 0) {
    fail<ShapeError>("depth2space", "the channels of {} are no multiple of {} squared", shape, r);
  }
  return with_blocks_moved("depth2space", x,
                           {shape[0], shape[1] / (r * r), shape[2] * r, shape[3] * r}, r, true);
}

Variable space2depth(const Variable& x, std::int64_t r) {
  const Composite name("space2depth");
  check_image_blocks("space2depth", x, r);
  const Shape& shape = x.shape();
  if (shape[2] % r != 0 || shape[3] % r != 0) {
    fail<ShapeError>("space2depth", "the height and width of {} are no multiples of {}", shape, r);
  }
  return with_blocks_moved("space2depth", x,
                           {shape[0], shape[1] * r * r, shape[2] / r, shape[3] / r}, r, false);
}

Variable roll(const Variable& x, std::int64_t shift, std::optional<Axis> axis) {
  const Composite name("roll");
  if (!axis) return reshape(roll(flatten(x), shift, 0), x.shape());
  const int along = checked_axis("roll", *axis, x.ndim());
  if (x.size() == 0) return x;
  const Variables parts = split_axis(x, {-(shift % x.shape()[along])}, along);
  return concat({parts[1], parts[0]}, along);
}

Variable tile(const Variable& x, const Shape& reps) {
  const Composite name("tile");
  Variable y = x;
  while (y.ndim() < reps.ndim()) y = expand_dims(y, 0);
  if (y.ndim() + reps.ndim() > kMaxDims) {
    for (int back = 1; back <= reps.ndim(); ++back) {
      if (reps.at(-back) != 1)
        y = repeated_along("tile", y, y.ndim() - back, reps.at(-back), false);
    }
    return y;
  }
  // With an axis of its own for each count, it is one pass forward and one backward.
  Shape once;
  Shape spread;
  Shape shape = y.shape();
  for (int axis = 0; axis < y.ndim(); ++axis) {
    if (const int back = y.ndim() - axis; back <= reps.ndim()) {
      require_repeat_count("tile", reps.at(-back));
      once.push_back(1);
      spread.push_back(reps.at(-back));
      shape[axis] = Shape{shape[axis], reps.at(-back)}.elements();
    }
    once.push_back(y.shape()[axis]);
    spread.push_back(y.shape()[axis]);
  }
  Array tiles = broadcast_to(y.array().reshape(once), spread).copy().reshape(shape);
  return record("tile", {&y}, std::move(tiles), {},
                [once, spread, from = y.shape()](Backward& pass) {
                  pass.add(0, reshape(sum_to(reshape(pass.grad(), spread), once), from));
                });
}

Variable tile(const Variable& x, std::int64_t reps) { return tile(x, Shape{reps}); }

Variable repeat(const Variable& x, std::int64_t repeats, std::optional<Axis> axis) {
  const Composite name("repeat");
  if (!axis) return repeat(flatten(x), repeats, 0);
  return repeated_along("repeat", x, checked_axis("repeat", *axis, x.ndim()), repeats, true);
}

Variable repeat(const Variable& x, const std::vector<std::int64_t>& repeats,
                std::optional<Axis> axis) {
  const Composite name("repeat");
  if (repeats.size() == 1) return repeat(x, repeats[0], axis);
  if (!axis) return repeat(flatten(x), repeats, 0);
  const int along = checked_axis("repeat", *axis, x.ndim());
  if (std::ssize(repeats) != x.shape()[along]) {
    fail<ShapeError>("repeat", "{} counts do not fit axis {} of {}", repeats.size(), along,
                     x.shape());
  }
  std::vector<std::int64_t> positions;
  for (std::int64_t position = 0; const std::int64_t count : repeats) {
    require_repeat_count("repeat", count);
    positions.insert(positions.end(), count, position++);
  }
  return taken_along("repeat", x, positions, along);
}

}  // namespace catena
