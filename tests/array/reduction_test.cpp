#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "support/arrays.h"
#include "support/property.h"

namespace catena::test {
namespace {

bool comes_before(double a, double b) { return !std::isnan(a) && (std::isnan(b) || a < b); }

std::ptrdiff_t first_extreme(const Values& line, bool largest) {
  auto found = std::find_if(line.begin(), line.end(), [](double x) { return std::isnan(x); });
  if (found != line.end()) return found - line.begin();
  return (largest ? std::max_element(line.begin(), line.end())
                  : std::min_element(line.begin(), line.end())) -
         line.begin();
}

double total(const Values& line) { return std::accumulate(line.begin(), line.end(), 0.0); }

/// Folds the elements of x that each position of `kept` is broadcast to.
Naive fold(const Naive& x, const Shape& kept, const std::function<double(const Values&)>& combine) {
  Naive result(kept, Values(kept.elements()));
  std::vector<Values> groups(result.values.size());
  std::size_t next = 0;
  for_each_position(x.shape,
                    [&](auto& at) { groups[result.offset(at)].push_back(x.values[next++]); });
  std::transform(groups.begin(), groups.end(), result.values.begin(), combine);
  return result;
}

/// Rewrites each line of x along the axis.
Naive map_lines(Naive x, int axis, const std::function<void(Values&)>& rewrite) {
  Shape others = x.shape;
  others[axis] = 1;
  for_each_position(others, [&](Position at) {
    Values line;
    for (at[axis] = 0; at[axis] < x.shape[axis]; ++at[axis]) line.push_back(x[at]);
    rewrite(line);
    for (at[axis] = 0; at[axis] < x.shape[axis]; ++at[axis]) x[at] = line[at[axis]];
  });
  return x;
}

/// Now and then a float array has a NaN or an infinity somewhere.
Array draw_input(int min_ndim, int limit) {
  const Dtype dtype = draw_bool() ? float32 : draw_from(kAllDtypes);
  const Shape shape = draw_shape(min_ndim);
  if (!is_floating(dtype) || shape.elements() == 0 || draw(0, 2) < 2) {
    return draw_operand(shape, dtype, -limit, limit);
  }
  Array x = draw_array(shape, dtype, -limit, limit);
  for (int left = 2; left > 0; --left) {
    std::vector<Index> at;
    for (const std::int64_t length : shape) at.emplace_back(draw_below(length));
    x.set_item(at, draw_from(std::array{kNan, kInf, -kInf}));
  }
  return x;
}

struct Reduction {
  const char* name;
  Array (*routine)(const Array&, const Axes&, const ReduceOptions&);
  double (*naive)(const Values&);
  /// The result's dtype for integers and for floats, where it is not the input's.
  std::optional<Dtype> of_integers = {};
  std::optional<Dtype> of_floats = {};
  int limit = 100;
};

const std::vector<Reduction> kReductions{
    {"sum", sum, total, int64},
    {"mean", mean, [](const Values& v) { return total(v) / std::ssize(v); }, float64},
    {"prod",
     prod,
     [](const Values& v) { return std::accumulate(v.begin(), v.end(), 1.0, std::multiplies()); },
     int64,
     {},
     1},
    {"max", max, [](const Values& v) { return v[first_extreme(v, true)]; }},
    {"min", min, [](const Values& v) { return v[first_extreme(v, false)]; }},
    {"any", any,
     [](const Values& v) -> double { return std::count(v.begin(), v.end(), 0) < std::ssize(v); },
     bool_, bool_, 1},
    {"all", all, [](const Values& v) -> double { return std::count(v.begin(), v.end(), 0) == 0; },
     bool_, bool_, 9},
};

TEST(Reductions, AgreeWithLoopsOverAnyAxes) {
  for_all(1200, [] {
    const Reduction reduction = draw_from(kReductions);
    const Array x = draw_input(0, reduction.limit);
    const bool everything = draw(0, 4) == 4;
    const ReduceOptions options{.keepdims = draw_bool()};
    std::vector<int> axes;
    Shape kept = x.shape();
    Shape dropped;
    std::int64_t count = 1;
    for (int axis = 0; axis < x.ndim(); ++axis) {
      if (everything || draw_bool()) {
        axes.insert(draw_bool() ? axes.end() : axes.begin(), draw_spelling(axis, x.ndim()));
        count *= std::exchange(kept[axis], 1);
      } else {
        dropped.push_back(kept[axis]);
      }
    }
    const auto run = [&] {
      return reduction.routine(x, everything ? all_axes : Axes(axes), options);
    };
    const std::string context = reduction.name + (" of " + describe(x) + " to " + to_string(kept));
    if (count == 0 && !reduction.of_integers) return require(refuses<ShapeError>(run), context);

    const Dtype dtype =
        (is_floating(x.dtype()) ? reduction.of_floats : reduction.of_integers).value_or(x.dtype());
    const Naive want =
        fold(Naive(x), kept, [&](auto& v) { return rounded(reduction.naive(v), dtype); });
    const Array got = run();
    require(is_like(got, options.keepdims ? kept : dropped, dtype), context);
    require(holds(got, want.values, reduction.name == std::string("mean") ? spacing(dtype) : 0),
            context);
    require(!got.shares_storage(x), context + " is a view");
  });
}

TEST(Reductions, SumToIsTheAdjointOfBroadcasting) {
  for_all(200, [] {
    const Array x = draw_operand(draw_shape(), draw_bool() ? float32 : float64);
    const Shape shape = draw_broadcastable(x.shape());
    require(matches(sum_to(x, shape), fold(Naive(x), shape, total)),
            describe(x) + to_string(shape));
  });
}

TEST(Reductions, ProductsAndSumsOfIntegersAreWide) {
  EXPECT_TRUE(holds(prod(array<std::int8_t>({100, -100, 3})), {-30000}));
  EXPECT_TRUE(holds(prod(array<float>({{2, 3}, {5, 7}}), 0), {10, 21}));
  const Array large = array<std::int64_t>({1LL << 60, 1, -(1LL << 59)});
  EXPECT_EQ(sum(large).item<std::int64_t>(), (1LL << 59) + 1);
  EXPECT_EQ(cumsum(large)[1].item<std::int64_t>(), (1LL << 60) + 1);
  const Array close = array<std::int64_t>({INT64_MAX - 1, INT64_MAX, INT64_MAX - 2});
  EXPECT_EQ(min(close).item<std::int64_t>(), INT64_MAX - 2);
  EXPECT_TRUE(holds(argmax(close), {1}));
  EXPECT_TRUE(holds(argsort(close), {2, 0, 1}));
  EXPECT_TRUE(holds(mean(close), {0x1p63}, 1e-15));
  EXPECT_TRUE(holds(argsort(array({16777217, 16777216})), {1, 0}));
}

TEST(Reductions, ArgmaxSearchesManyShortRows) {
  for (const std::int64_t length : {1, 10, 32, 33}) {
    const Array x = randint({7001, length}, 0, 9).astype(float32);
    EXPECT_TRUE(array_equal(argmax(x, 1), argmax(x.T().copy(), 0))) << length;
  }
}

TEST(Reductions, ArgmaxAndArgminFindTheFirstExtremeOrNan) {
  for_all(500, [] {
    const Array x = draw_input(0, draw_bool() ? 2 : 100);
    if (x.size() == 0) return;
    const bool largest = draw_bool();
    std::optional<Axis> axis;
    Shape kept;
    Shape dropped;
    if (x.ndim() > 0 && draw(0, 3) > 0) {
      const int along = draw_below(x.ndim());
      axis = draw_spelling(along, x.ndim());
      kept = dropped = x.shape();
      kept[along] = 1;
      dropped.erase(along);
    }
    const Array got = largest ? argmax(x, axis) : argmin(x, axis);
    const Naive want =
        fold(Naive(x), kept, [&](auto& line) { return first_extreme(line, largest); });
    require(is_like(got, dropped, int32), describe(x));
    require(holds(got, want.values), describe(x));
  });
}

TEST(Scans, AgreeWithLoopsInBothDirections) {
  for_all(500, [] {
    const bool product = draw_bool();
    const Array x = draw_input(0, product ? 1 : 9);
    const ScanOptions options{.exclusive = draw_bool(), .reverse = draw_bool()};
    const bool flat = x.ndim() == 0 || draw(0, 3) == 3;
    const int along = flat ? 0 : draw_below(x.ndim());
    const auto axis = flat ? std::nullopt : std::optional<Axis>(draw_spelling(along, x.ndim()));
    const Dtype dtype = is_floating(x.dtype()) ? x.dtype() : int64;
    const Naive plain(flat ? Shape{x.size()} : x.shape(), values_of(x));
    const Naive want = map_lines(plain, along, [&](Values& line) {
      double running = product ? 1 : 0;
      for (std::size_t i = 0; i < line.size(); ++i) {
        double& element = line[options.reverse ? line.size() - 1 - i : i];
        const double before =
            std::exchange(running, product ? running * element : running + element);
        element = rounded(options.exclusive ? before : running, dtype);
      }
    });
    const Array got = product ? cumprod(x, axis, options) : cumsum(x, axis, options);
    require(is_like(got, want.shape, dtype), describe(x));
    require(matches(got, want), describe(x));
  });
}

TEST(Sorts, AreStableAndPutNanLast) {
  for_all(300, [] {
    const Array x = draw_input(1, draw_bool() ? 2 : 100);
    const int axis = draw_below(x.ndim());
    const SortOptions options{.descending = draw_bool()};
    const auto before = [&](double a, double b) {
      return options.descending ? comes_before(b, a) : comes_before(a, b);
    };
    const Naive plain(x);
    const Naive order = map_lines(plain, axis, [&](Values& line) {
      std::vector<int> positions(line.size());
      std::iota(positions.begin(), positions.end(), 0);
      std::stable_sort(positions.begin(), positions.end(),
                       [&](int a, int b) { return before(line[a], line[b]); });
      line.assign(positions.begin(), positions.end());
    });
    const Naive sorted(x.shape(), [&](Position at) {
      at[axis] = static_cast<std::int64_t>(order[at]);
      return plain[at];
    });
    const Array positions = argsort(x, draw_spelling(axis, x.ndim()), options);
    require(is_like(positions, x.shape(), int32), describe(x));
    require(matches(positions, order), describe(x));
    require(matches(sort(x, axis, options), sorted), describe(x));
  });
}

TEST(Sorts, ZerosOfEitherSignTieAndSoDoNans) {
  for (const Dtype dtype : kFloatDtypes) {
    const Array x = to_array({{6}, {0.0, kNan, -0.0, -kNan, 0.0, -kInf}}, dtype);
    EXPECT_TRUE(holds(argsort(x), {5, 0, 2, 4, 1, 3}));
    EXPECT_TRUE(holds(argsort(x, 0, {.descending = true}), {1, 3, 0, 2, 4, 5}));
  }
}

TEST(Reductions, BadAxesAreRefusedByName) {
  const Array x = ones({2, 3});
  for (const Reduction& reduction : kReductions) {
    EXPECT_REFUSED(reduction.routine(x, 2, {}), AxisError, reduction.name, "2");
    EXPECT_REFUSED(reduction.routine(x, -3, {}), AxisError, reduction.name, "-3");
    EXPECT_REFUSED(reduction.routine(x, {1, -1}, {}), AxisError, reduction.name);
    EXPECT_REFUSED(reduction.routine(array(1.0), 0, {}), AxisError, reduction.name);
  }
  EXPECT_REFUSED(argmax(x, 2), AxisError, "argmax");
  EXPECT_REFUSED(argmin(zeros({2, 0}), 1), ShapeError, "argmin");
  EXPECT_REFUSED(argmax(zeros({2, 0})), ShapeError, "argmax");
  EXPECT_EQ(argmax(zeros({2, 0}), 0).shape(), Shape{0});
  EXPECT_REFUSED(cumsum(x, 2), AxisError, "cumsum");
  EXPECT_REFUSED(cumprod(x, -3), AxisError, "cumprod");
  EXPECT_REFUSED(argsort(x, 2), AxisError, "argsort");
  EXPECT_REFUSED(sort(x, 2), AxisError, "sort");
  EXPECT_REFUSED(sum_to(x, {2}), ShapeError, "sum_to", "(2, 3)", "(2,)");
}

}  // namespace
}  // namespace catena::test
