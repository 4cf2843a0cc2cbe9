// Our own kernels against the CPU's.

#include "array/routines.h"
#include "backends/cuda/on_gpu.h"
#include "kernels/tracer.h"

namespace catena::test {
namespace {

class Primitives : public OnGpu {
 protected:
  /// Enough elements to take the kernels for large arrays. A race check is too slow for all their
  /// options on a real GPU.
  static std::int64_t large() {
    return is_simulated() || std::getenv("CATENA_TEST_SMALL") != nullptr ? 1 << 16 : 1 << 23;
  }
};

Array special_values(Dtype dtype) {
  return constant({0, -0.0, 1, -1, 0.5, -2.5, 3, 1e-3, 40, -90, 200, -200, kInf, -kInf, kNan},
                  dtype);
}

/// The rows, in one launch.
Arrays apply_operations(std::span<const Op> ops, Given x) {
  Tracer tracer(3);
  const std::array inputs{tracer.input(0), tracer.input(1), tracer.input(2)};
  const std::array<Operand, 3> operands{view_of(x[0]), view_of(x[1]), view_of(x[2])};
  std::vector<Expr> values;
  Arrays results;
  std::vector<const View*> outputs;
  for (const Op op : ops) {
    values.push_back(tracer.operation(op, std::span(inputs).first(operand_count(op))));
    outputs.push_back(
        &view_of(results.emplace_back(allocate_result("test", operands, x[0].dtype()))));
  }
  launch({primitive::Map{&tracer.finish(values)}, operands, outputs});
  return results;
}

/// Whether the GPU agrees on all the rows. A launch has at most 32 outputs.
Verdict agrees_on_operations(std::span<const Op> ops, const Arrays& inputs, double error = 0) {
  for (std::size_t first = 0; first < ops.size(); first += 32) {
    const auto group = ops.subspan(first, std::min<std::size_t>(32, ops.size() - first));
    Verdict verdict = agrees([&](Given x) { return apply_operations(group, x); }, inputs, error);
    if (!verdict) return verdict << ", counting from " << first;
  }
  return testing::AssertionSuccess();
}

TEST_F(Primitives, RunEveryOperationOfTheTable) {
  constexpr std::array kForIntegers{
#define CATENA_ROW(name, operands, for_integers, value) for_integers,
      CATENA_OPERATIONS(CATENA_ROW)
#undef CATENA_ROW
  };
  std::vector<Op> of_integers;
  std::vector<Op> usual;
  std::vector<Op> power_sums;
  for (std::size_t row = 0; row < kOperationCount; ++row) {
    const auto op = static_cast<Op>(row);
    if (kForIntegers[row]) of_integers.push_back(op);
    (op == Op::polygamma || op == Op::zeta ? power_sums : usual).push_back(op);
  }
  for (const Dtype dtype : {float16, bfloat16, float32, float64}) {
    const Array x = special_values(dtype);
    const Arrays inputs{x, expand_dims(x, 1), constant({7}, dtype)};
    EXPECT_TRUE(agrees_on_operations(usual, inputs, 8 * spacing(dtype)));
    if (item_size(dtype) < 4) continue;
    // These raise each rounding to a power, here of up to 200.
    EXPECT_TRUE(agrees_on_operations(power_sums, inputs, 8 * 200 * spacing(dtype)));
  }
  const Array x = constant({0, 1, -1, 5, -100, 127}, int64);
  EXPECT_TRUE(agrees_on_operations(of_integers, {x, expand_dims(x, 1), x[0]}));
}

TEST_F(Primitives, CastBetweenAllDtypes) {
  const auto to_all = [](Given x) {
    Arrays results;
    for (const Dtype dtype : kAllDtypes) results.push_back(x[0].astype(dtype));
    return results;
  };
  const Array values = constant(
      {0, 1, -1, 2.7, -2.7, 300, 70000, 1 + 0x1p-11 + 0x1p-40, 1e-7, 3e9, 1e30, kInf, kNan},
      float64);
  for (const Dtype dtype : kAllDtypes) EXPECT_TRUE(agrees(to_all, {values.astype(dtype)}));
}

TEST_F(Primitives, MapAnyLayoutsAndBroadcasts) {
  for_all(40, [] {
    const Shape shape = draw_small_shape(0, 6);
    const Dtype dtype = draw_from(std::array{int8, uint8, int32, bfloat16, float32, float64});
    require(agrees(
        [](Given x) {
          return Arrays{x[0] * x[1], x[0] += x[1]};
        },
        {draw_array(shape, dtype), draw_operand(draw_broadcastable(shape), dtype)}));
  });
}

TEST_F(Primitives, MapLargeArraysInPacksWhereTheyAreAligned) {
  const auto add = [](Given x) { return Arrays{x[0] + x[1]}; };
  const Array x = whole({large() / 256, 256});
  const Array flat = x.reshape({-1});
  EXPECT_TRUE(agrees(add, {x, x[0]}));
  EXPECT_TRUE(agrees(add, {x, x[{slice(), slice(0, 1)}]}));
  EXPECT_TRUE(agrees(add, {flat[slice(1)], flat[slice(0, -1)]}));
  EXPECT_TRUE(agrees([](Given y) { return Arrays{y[0][slice(1, -3)] + y[0][slice(4)]}; }, {flat}));
  EXPECT_TRUE(agrees(add, {x.astype(float16), x.astype(float16)}));
  EXPECT_TRUE(agrees(
      [](Given y) {
        return Arrays{y[0].T().copy(), y[0] > 2, y[0].astype(float64)};
      },
      {x}));
}

TEST_F(Primitives, ReduceAnyLayoutsOverAnyAxes) {
  for_all(40, [] {
    const Array x =
        draw_operand(draw_small_shape(1, 5), draw_from(std::array{int16, float16, float32}), -2, 2);
    std::vector<int> axes = draw_permutation(x.ndim());
    axes.resize(draw(1, x.ndim()));
    const auto folds = [&](Given y) {
      Arrays results{sum(y[0], Axes(axes))};
      if (x.size() != 0)
        results.insert(results.end(), {max(y[0], Axes(axes)), argmin(y[0], axes[0])});
      return results;
    };
    require(agrees(folds, {x}));
  });
}

TEST_F(Primitives, ReduceSpecialValuesAsTheCpuDoes) {
  const auto folds = [](Given x) {
    return Arrays{prod(x[0], 1), mean(x[0], 1), min(x[0], 1), argmax(x[0], 1)};
  };
  EXPECT_TRUE(agrees(folds,
                     {constant({5, 3},
                               {1, kNan, kNan, -kInf, -kInf, -kInf, 2, 7, 7, 1.5e308, 1.5e308,
                                1.5e308, 0, kInf, 1},
                               float64)},
                     1e-15));
  EXPECT_TRUE(agrees(
      [](Given x) {
        return Arrays{mean(x[0], 0), prod(x[0], 0)};
      },
      {zeros({0, 2}, float64)}));
}

TEST_F(Primitives, ReduceLargeArraysAlongAndAcrossMemory) {
  const Array x = whole({large()});
  for (const Shape& shape : {Shape{1, -1}, Shape{-1, 8}, Shape{-1, 256}}) {
    const auto folds = [](Given y) {
      return Arrays{sum(y[0], 0), sum(y[0], 1), argmax(y[0], 0), argmax(y[0], 1)};
    };
    EXPECT_TRUE(agrees(folds, {x.reshape(shape)}));
  }
  EXPECT_TRUE(agrees(
      [](Given y) {
        return Arrays{sum(y[0], {0, 2})};
      },
      {x.reshape({-1, 4, 64})[{ellipsis, slice(1)}]}));
}

TEST_F(Primitives, SumTheGradientsOfBroadcastsInTheirOwnLaunch) {
  static const auto kBlend = fuse("blend", [](auto a, auto b, auto c) { return a * b * c; });
  const auto blend = with_gradients([](const Variables& x) { return kBlend(x[0], x[1], x[2]); });
  for (const std::int64_t rows : {0, 3, 600}) {
    EXPECT_TRUE(agrees(blend, {whole({rows, 8}), whole({8}), whole({rows, 1})}, 1e-4));
  }
}

TEST_F(Primitives, ScanShortAndLongLinesBothWays) {
  for (const Shape& shape :
       {Shape{3, 5}, Shape{2, 700}, Shape{large() / 2 + 3, 1}, Shape{3000, 3}}) {
    const auto scans = [](Given x) {
      return Arrays{cumsum(x[0], 0), cumsum(x[0], 1, {.exclusive = true, .reverse = true}),
                    cumprod(x[1], 0, {.reverse = true})};
    };
    EXPECT_TRUE(agrees(scans, {whole(shape, int64), spread(shape, 0.999, 1.001)}, 1e-10));
  }
  const auto products = with_gradients([](const Variables& x) { return cumprod(x[0], 0); });
  EXPECT_TRUE(agrees(products, {constant({2, 0, 3, 1e30, 1e30, 0, 4, 5, 6})}, 1e-6));
  EXPECT_TRUE(agrees(products, {spread({3000}, 0.99, 1.01, float32)}, 1e-3));
}

TEST_F(Primitives, SortStablyAtEveryLength) {
  const auto orders = [](Given x) {
    return Arrays{argsort(x[0]), argsort(x[0], -1, {.descending = true})};
  };
  for (const std::int64_t length : {0, 1, 5, 513, 2049, 9001})
    EXPECT_TRUE(agrees(orders, {whole({2, length})}));
  EXPECT_TRUE(agrees(orders, {special_values(float64)}));
  EXPECT_TRUE(agrees(orders, {array<std::int64_t>({INT64_MAX, 0, INT64_MIN, INT64_MAX, -1})}));
}

TEST_F(Primitives, GatherAndScatterWithRepeatedIndices) {
  for_all(30, [] {
    const Array x = draw_array({draw(1, 4), draw(1, 4), draw(1, 4)},
                               draw_from(std::array{int8, float16, float32, int64}));
    const int axis = draw_below(3);
    const auto length = static_cast<int>(x.shape()[axis]);
    const Array picks =
        draw_array(draw_small_shape(1, 2), draw_bool() ? int32 : int64, -length, length - 1);
    const auto moves = [&](Given y) {
      std::vector<Index> index(axis, slice());
      index.emplace_back(y[1]);
      const Array items = get_item(y[0], index);
      y[0].set_item(index, arange(items.size()).reshape(items.shape()));
      return Arrays{items, y[0]};
    };
    require(agrees(moves, {x, picks}));
  });
  EXPECT_TRUE(agrees(
      [](Given x) {
        return Arrays{x[0][x[0] > 2], x[0][{x[1], x[1]}]};
      },
      {whole({5, 6}), whole({7}, int32)}));
}

TEST_F(Primitives, AddRowsOfEmbeddingsInAnyOrderOrInTheCpus) {
  for (const bool is_ordered : {false, true}) {
    const auto mode = using_config(&Config::deterministic, is_ordered);
    for (const Dtype dtype : {float32, float64}) {
      const auto embed = [](Given x) {
        const Variable w = variable(x[0]);
        const Variable y = embed_id(x[1], w);
        return Arrays{y.array(), grad({y}, {w}, {.grad_outputs = {x[2]}})[0].array()};
      };
      EXPECT_TRUE(agrees(
          embed, {whole({5, 16}, dtype), whole({300}, int32), spread({300, 16}, -1, 1, dtype)},
          is_ordered ? 0 : 300 * spacing(dtype)));
    }
  }
}

TEST_F(Primitives, JoinManyPartsOfAnyLayout) {
  for_all(15, [] {
    Shape shape = draw_small_shape(1, 3);
    const int axis = draw_below(shape.ndim());
    const Dtype dtype = draw_from(std::array{bool_, float32});
    Arrays parts;
    for (auto left = draw_from(std::array{1, 3, 35}); left > 0; --left) {
      shape[axis] = draw(0, 3);
      parts.push_back(draw_operand(shape, dtype));
    }
    require(agrees([&](Given x) { return Arrays{concatenate(x, axis)}; }, parts));
  });
}

TEST_F(Primitives, DrawFromTheCpusStream) {
  const auto exact = [](Given /*none*/) {
    return Arrays{randint({9}, -5, 1000), permutation(40), uniform({1001}), uniform({0}),
                  uniform({7}, 0, 1, bfloat16)};
  };
  EXPECT_TRUE(agrees(exact, {}));
  EXPECT_TRUE(agrees([](Given /*none*/) { return Arrays{normal({1001}, 1, 2)}; }, {}, 1e-5));
  EXPECT_TRUE(agrees(
      [](Given /*none*/) {
        return Arrays{normal({5}, 0, 1, float64), uniform({5}, -2, 3, float64)};
      },
      {}, 1e-14));
}

TEST_F(Primitives, NormaliseRowsOfEveryLength) {
  const auto both = [](Given x) {
    return Arrays{softmax(x[0], -1).array(), log_softmax(x[0], -1).array()};
  };
  for (const std::int64_t length : {1, 10, 200, 5000, 9000})
    EXPECT_TRUE(agrees(both, {spread({3, length}, -9, 9, float32)}, 1e-6));
  EXPECT_TRUE(
      agrees(both, {constant({4, 2}, {-kInf, -kInf, kInf, 0, kNan, 1, -kInf, 3}, float16)}));
}

TEST_F(Primitives, SlideWindows) {
  const auto slides = with_gradients([](const Variables& x) {
    return Variables{
        max_pooling_2d(x[0], {3, 2}, {.stride = Size2{2, 1}, .pad = 1}),
        convolution_2d(x[0], x[1], {},
                       {.stride = {1, 2}, .pad = {2, 0}, .cover_all = true, .dilate = {2, 1}})};
  });
  for (const Layout& layout : typical_layouts(4)) {
    EXPECT_TRUE(agrees(
        slides,
        {to_array(Naive(whole({2, 3, 5, 6})), float64, layout), whole({2, 3, 2, 3}, float64)},
        1e-13));
  }
}

TEST_F(Primitives, MultiplySmallAndIntegerMatrices) {
  for_all(30, [] {
    const Shape batch = draw_small_shape(0, 2);
    const Dtype dtype = draw_from(std::array{int8, float16, float32});
    const auto matrices = [&](std::int64_t rows, std::int64_t columns) {
      Shape shape = draw_broadcastable(batch);
      shape.push_back(rows);
      shape.push_back(columns);
      return draw_operand(shape, dtype, -3, 3);
    };
    const std::int64_t depth = draw_from(std::array{0, 1, 7, 70});
    require(agrees([](Given x) { return Arrays{matmul(x[0], x[1])}; },
                   {matrices(draw(1, 4), depth), matrices(depth, draw(0, 4))}));
  });
}

using HugeArrays = OnGpu;

TEST_F(HugeArrays, CountPast32Bits) {
  constexpr std::int64_t kCount = (std::int64_t{1} << 32) + 8;
  const Array x = ones({kCount}, int8, kGpu);
  x[-3].fill(5);
  EXPECT_EQ(sum(x).item<std::int64_t>(), kCount + 4);
  EXPECT_EQ(argmax(x).item<std::int64_t>(), kCount - 3);
  EXPECT_EQ((x[slice({}, {}, -1)] * x)[2].item(), 5);
  EXPECT_EQ(x[array<std::int64_t>({kCount - 3}).to(kGpu)].item(), 5);
  EXPECT_EQ(sum(x.reshape({-1, 8}), 1)[-1].item(), 12);
}

}  // namespace
}  // namespace catena::test
