#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

#include "support/arrays.h"
#include "support/property.h"
#include "support/work.h"

namespace catena::test {
namespace {

/// A view, and for each of its elements the row-major position in the base that it should show.
struct Tracked {
  Array view;
  Naive origin;
};

Naive remap(const Naive& source, const Shape& shape, const std::function<void(Position&)>& back) {
  return {shape, [&](Position position) {
            back(position);
            return source[position];
          }};
}

Naive permute(const Naive& source, const std::vector<int>& order) {
  Shape shape;
  for (const int axis : order) shape.push_back(source.shape[axis]);
  return remap(source, shape, [&](Position& position) {
    const Position own = position;
    for (int axis = 0; axis < own.ndim(); ++axis) position[order[axis]] = own[axis];
  });
}

Tracked draw_axis_move(const Tracked& from) {
  const int ndim = from.view.ndim();
  const int a = draw_below(ndim);
  const int b = draw_below(ndim);
  std::vector<int> order(ndim);
  std::iota(order.begin(), order.end(), 0);
  Array view;
  if (const int kind = draw_below(3); kind == 0) {
    order = draw_permutation(ndim);
    view = from.view.transpose(Axes(order));
  } else if (kind == 1) {
    std::swap(order[a], order[b]);
    view = swapaxes(from.view, draw_spelling(a, ndim), draw_spelling(b, ndim));
  } else {
    order.erase(order.begin() + a);
    order.insert(order.begin() + b, a);
    view = moveaxis(from.view, draw_spelling(a, ndim), draw_spelling(b, ndim));
  }
  return {view, permute(from.origin, order)};
}

Tracked draw_diagonal(const Tracked& from) {
  const std::vector<int> axes = draw_permutation(from.view.ndim());
  const std::int64_t offset = draw(-3, 3);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t column = std::max<std::int64_t>(offset, 0);
  std::vector<int> order(axes.begin() + 2, axes.end());
  std::sort(order.begin(), order.end());
  order.insert(order.end(), {axes[0], axes[1]});
  const Naive moved = permute(from.origin, order);
  Shape shape = moved.shape;
  const int last = shape.ndim() - 2;
  shape[last] = std::max<std::int64_t>(std::min(shape[last] - row, shape[last + 1] - column), 0);
  shape.erase(last + 1);
  return {diagonal(from.view, offset, axes[0], axes[1]), remap(moved, shape, [&](Position& at) {
            at.push_back(at[last] + column);
            at[last] += row;
          })};
}

Shape draw_factors(std::int64_t size) {
  Shape shape;
  for (int left = draw_below(4); left > 0; --left) {
    const std::int64_t factor = std::gcd(size, draw(1, 12));
    shape.push_back(factor);
    size /= factor;
  }
  shape.insert(draw_below(shape.ndim() + 1), size);
  return shape;
}

Tracked draw_view(const Tracked& from) {
  Shape shape = from.origin.shape;
  const int ndim = shape.ndim();
  const int kind = draw_below(7);
  if (kind == 0 || ndim == 0) {
    const int axis = draw_below(ndim + 1);
    shape.insert(axis, 1);
    const Array view = expand_dims(from.view, draw_spelling(axis, ndim + 1));
    const Naive origin(shape, from.origin.values);
    if (ndim < 5 && draw_bool()) shape[axis] = 3;
    return {broadcast_to(view, shape), remap(origin, shape, [](Position&) {})};
  }
  const int axis = draw_below(ndim);
  const std::int64_t length = shape[axis];
  if (kind == 1) {
    return {flip(from.view, draw_spelling(axis, ndim)),
            remap(from.origin, shape, [&](Position& at) { at[axis] = length - 1 - at[axis]; })};
  }
  if (kind == 2) {
    const std::int64_t start = draw(0, length / 2);
    const std::int64_t step = draw(1, 3);
    std::vector<Index> indices(axis, slice());
    indices.emplace_back(slice(start, {}, step));
    shape[axis] = (length - start + step - 1) / step;
    return {get_item(from.view, indices),
            remap(from.origin, shape, [&](Position& at) { at[axis] = start + step * at[axis]; })};
  }
  if (kind == 3 && ndim >= 2) return draw_diagonal(from);
  if (kind == 4) {
    Shape kept;
    for (const std::int64_t each : shape) {
      if (each != 1) kept.push_back(each);
    }
    return {squeeze(from.view), {kept, from.origin.values}};
  }
  return draw_axis_move(from);
}

Tracked track(const Array& base) {
  double next = 0;
  return {base, {base.shape(), [&](const Position&) { return next++; }}};
}

Naive look_up(const Naive& origin, const Values& base) {
  Naive result = origin;
  for (double& value : result.values) value = base[static_cast<std::size_t>(value)];
  return result;
}

TEST(Views, ChainsShowTheRightElementsAndLaunchNothing) {
  const auto on_cpu = using_device("cpu");
  for_all(400, [] {
    const Array base = draw_array(draw_small_shape(), draw_from(kAllDtypes), -100, 100);
    Tracked tracked = track(base);
    const WorkCounter counter;
    for (int left = draw_below(5); left > 0; --left) {
      tracked = draw_view(tracked);
      require(matches(tracked.view, look_up(tracked.origin, values_of(base))), describe(base));
      require(tracked.view.shares_storage(base), "it is a copy");
    }
    require(counter.launches == 0, "a view launched");
  });
}

TEST(Views, CopyAndReshapeKeepTheRowMajorOrder) {
  for_all(400, [] {
    Tracked tracked = track(draw_array(draw_shape(), draw_from(kAllDtypes), -100, 100));
    for (int left = draw_below(3); left > 0; --left) tracked = draw_view(tracked);
    const Array& x = tracked.view;
    const Naive want(x);
    require(matches(x.copy(), want), "copy of " + describe(x));
    require(x.copy().is_contiguous() && !x.copy().shares_storage(x), "copy of " + describe(x));
    require(x.contiguous().shares_storage(x) == x.is_contiguous(), "contiguous " + describe(x));
    require(x.to_vector<double>() == want.values, "to_vector of " + describe(x));

    const Shape shape = draw_factors(x.size());
    Shape asked = shape;
    if (x.size() > 0 && draw_bool()) asked[draw_below(asked.ndim())] = -1;
    const Array reshaped = x.reshape(asked);
    require(matches(reshaped, Naive(shape, want.values)), "reshape of " + describe(x));
    require(!x.is_contiguous() || reshaped.shares_storage(x), "reshape copied " + describe(x));
  });
}

TEST(Views, AWriteReachesJustTheElementsOfTheView) {
  for_all(300, [] {
    const Array base = draw_array(draw_shape(), draw_from(kAllDtypes), 0, 0);
    Tracked tracked = track(base);
    for (int left = draw_below(4); left > 0; --left) tracked = draw_view(tracked);
    Values want = values_of(base);
    bool repeats = false;
    for (const double position : tracked.origin.values) {
      repeats |= std::exchange(want[static_cast<std::size_t>(position)], 1) == 1;
    }
    if (repeats) {
      require(refuses<ValueError>([&] { tracked.view.fill(1); }), describe(tracked.view));
      std::fill(want.begin(), want.end(), 0);
    } else {
      tracked.view.fill(1);
    }
    require(holds(base, want), describe(tracked.view));
  });
}

TEST(Views, ReshapeIsAViewWhereTheStridesAllowIt) {
  const Array x = zeros({4, 6, 10})[{slice({}, {}, -1), slice(), slice({}, {}, 2)}];
  EXPECT_TRUE(x.reshape({2, 2, 1, 30}).shares_storage(x));
  EXPECT_FALSE(x.reshape({24, 5}).shares_storage(x));
}

TEST(Views, BadArgumentsAreRefusedByName) {
  const Array x = zeros({2, 3});
  EXPECT_REFUSED(x.reshape({4, 2}), ShapeError, "reshape", "(2, 3)", "(4, 2)");
  EXPECT_REFUSED(x.reshape({-1, -1}), ShapeError, "reshape");
  EXPECT_REFUSED(x.reshape({-2, -3}), ShapeError, "reshape");
  EXPECT_REFUSED(x.reshape({4, -1}), ShapeError, "reshape");
  EXPECT_REFUSED(zeros({0, 3}).reshape({0, -1}), ShapeError, "reshape");
  EXPECT_REFUSED(x.reshape({(1LL << 62) + 1, 4, -1}), ShapeError);
  EXPECT_REFUSED(x.transpose({0, 0}), AxisError, "transpose");
  EXPECT_REFUSED(x.transpose({0, 2}), AxisError, "transpose", "2");
  EXPECT_REFUSED(x.transpose(0), AxisError, "transpose");
  EXPECT_REFUSED(broadcast_to(x, {3, 3}), ShapeError, "broadcast_to", "(2, 3)", "(3, 3)");
  EXPECT_REFUSED(broadcast_to(x, {3}), ShapeError, "broadcast_to");
  EXPECT_REFUSED(broadcast_to(x, {-1, 2, 3}), ShapeError);
  EXPECT_REFUSED(broadcast_to(x, {1LL << 62, 2, 3}), ShapeError);
  EXPECT_REFUSED(squeeze(x, 0), ShapeError, "squeeze", "(2, 3)");
  EXPECT_REFUSED(expand_dims(x, 3), AxisError, "expand_dims", "3");
  EXPECT_REFUSED(expand_dims(zeros({1, 1, 1, 1, 1, 1, 1, 1}), 0), ShapeError);
  EXPECT_REFUSED(swapaxes(x, 0, -3), AxisError, "swapaxes", "-3");
  EXPECT_REFUSED(moveaxis(x, 0, 2), AxisError, "moveaxis", "2");
  EXPECT_REFUSED(flip(x, 1LL << 32), AxisError, "flip");
  EXPECT_REFUSED(diagonal(x, 0, 1, -1), AxisError, "diagonal");
  EXPECT_EQ(diagonal(x, INT64_MIN).size(), 0);
  EXPECT_EQ(diagonal(x, INT64_MAX).size(), 0);
}

TEST(Joining, AgreesWithLoops) {
  for_all(200, [] {
    Shape shape = draw_shape(1);
    const Dtype dtype = draw_from(kAllDtypes);
    const int axis = draw_below(shape.ndim());
    Arrays parts;
    std::vector<Naive> plain;
    std::vector<std::pair<int, std::int64_t>> sources;
    for (int part = 0, count = 1 + draw_below(4); part < count; ++part) {
      if (part > 0) shape[axis] = draw(0, 3);
      parts.push_back(draw_operand(shape, dtype));
      plain.emplace_back(parts.back());
      for (std::int64_t i = 0; i < shape[axis]; ++i) sources.emplace_back(part, i);
    }
    shape[axis] = std::ssize(sources);
    const Naive want(shape, [&](Position at) {
      const auto [part, index] = sources[at[axis]];
      at[axis] = index;
      return plain[part][at];
    });
    require(matches(concatenate(parts, draw_spelling(axis, shape.ndim())), want), "concatenate");
  });
}

TEST(Joining, SharesALargePartAmongThreadsWithinARow) {
  const Array x = arange(3 * 30001).reshape({3, 30001});
  for (const int axis : {0, 1}) {
    const Array both = moveaxis(stack_arrays({x, -x}, axis), axis, 0);
    EXPECT_TRUE(array_equal(both[0], x) && array_equal(both[1], -x)) << axis;
  }
}

TEST(Joining, StacksAlongANewAxis) {
  const Arrays rows{array({1, 2, 3}), flip(array({6, 5, 4}), 0)};
  EXPECT_TRUE(matches(stack_arrays(rows), Naive({2, 3}, {1, 2, 3, 4, 5, 6})));
  EXPECT_TRUE(matches(stack_arrays(rows, -1), Naive({3, 2}, {1, 4, 2, 5, 3, 6})));
  EXPECT_TRUE(matches(stack_arrays({array(1.0), array(2.0)}), Naive({2}, {1, 2})));
  EXPECT_FALSE(concatenate({rows[0]}).shares_storage(rows[0]));
  EXPECT_REFUSED(concatenate({}), ValueError, "concatenate");
  EXPECT_REFUSED(stack_arrays({}), ValueError, "stack_arrays");
  EXPECT_REFUSED(concatenate({zeros({2, 3}), zeros({2, 4})}), ShapeError, "concatenate", "(2, 4)");
  EXPECT_REFUSED(concatenate({zeros({2, 3}), zeros({2})}), ShapeError, "concatenate");
  EXPECT_REFUSED(concatenate({zeros({2}), zeros({2}, int8)}), DtypeError, "concatenate", "int8");
  EXPECT_REFUSED(stack_arrays({zeros({2}), zeros({3})}), ShapeError, "stack_arrays", "(3,)");
}

}  // namespace
}  // namespace catena::test
