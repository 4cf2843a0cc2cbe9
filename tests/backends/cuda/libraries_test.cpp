// What goes to cuBLASLt and cuDNN, against the CPU.

#include "backends/cuda/on_gpu.h"

namespace catena::test {
namespace {

class Libraries : public OnGpu {
 protected:
  /// Enough for a product of a few hundred elements to be left to the library.
  static std::int64_t depth() { return is_simulated() ? 150 : 10000; }
};

TEST_F(Libraries, MultiplyAnyLayoutsAndBatches) {
  for_all(40, [] {
    Shape batch;
    for (auto left = draw(0, 2); left > 0; --left) batch.push_back(draw(1, 3));
    const MatmulOptions options{draw_bool(), draw_bool()};
    const auto matrices = [&](std::int64_t side, bool is_side_first) {
      Shape shape = draw_broadcastable(batch);
      shape.push_back(is_side_first ? side : depth());
      shape.push_back(is_side_first ? depth() : side);
      return draw_operand(shape, float32, -2, 2);
    };
    const std::int64_t rows = draw_from(std::array{1, 16, 17, 260});
    const Arrays factors{matrices(rows, !options.transa),
                         matrices(260 / rows + draw(0, 1), options.transb)};
    require(agrees([&](Given x) { return Arrays{matmul(x[0], x[1], options)}; }, factors));
  });
}

TEST_F(Libraries, AddBiasesAndGradientsInEveryDtype) {
  const auto layer = with_gradients(
      [](const Variables& x) { return linear(x[0], x[1], x[2]) + linear(x[0], x[1]); });
  for (const Dtype dtype : kFloatDtypes) {
    for (const std::int64_t units : {16, 17}) {
      const Arrays inputs{whole({16, depth()}, dtype) / 16, whole({units, depth()}, dtype, 1) / 16,
                          whole({units + 1}, dtype)[slice(1)]};
      EXPECT_TRUE(agrees(layer, inputs, 16 * spacing(dtype)));
    }
  }
}

TEST_F(Libraries, MultiplyMoreMatricesThanAGridHolds) {
  const std::int64_t count = 70001 * (depth() / 1000 + 1);
  EXPECT_TRUE(agrees([](Given x) { return Arrays{matmul(x[0], x[1])}; },
                     {whole({1, 2, 2}), whole({count, 2, 1})}));
}

TEST_F(Libraries, RoundFactorsToTf32OnlyWhenAllowed) {
  const Array x = full({64, depth()}, 1 + 0x1p-12, float32, kGpu);
  const Array mask =
      (arange(depth(), int32, kGpu) == 0).astype(float32) * ones({64, 1}, float32, kGpu);
  EXPECT_EQ(matmul(x, mask.T())[0][0].item(), 1 + 0x1p-12);
  const auto fast = using_config(&Config::tf32, true);
  EXPECT_NEAR(matmul(x, mask.T())[0][0].item(), 1, 0x1p-12);
}

TEST_F(Libraries, ConvolveWithEveryOption) {
  for_all(12, [] {
    const ConvolutionOptions options{.stride = {draw(1, 2), draw(1, 3)},
                                     .pad = {draw(0, 2), draw(0, 1)},
                                     .dilate = {draw(1, 2), 1},
                                     .groups = draw(1, 2)};
    const std::int64_t inputs = draw(1, 3);
    const std::int64_t outputs = draw(1, 2) * options.groups;
    const auto mode = using_config(&Config::deterministic, draw_bool());
    const auto convolve = with_gradients(
        [&](const Variables& x) { return convolution_2d(x[0], x[1], x[2], options); });
    require(agrees(
        convolve,
        {draw_array({draw(0, 2), inputs * options.groups, 5, 6}, float32),
         draw_array({outputs, inputs, draw(1, 3), 2}, float32), draw_array({outputs}, float32)},
        1e-4));
  });
  for (const Dtype dtype : {float16, bfloat16}) {
    const auto convolve = [](Given x) {
      return Arrays{convolution_2d(x[0], x[1], {}, {.pad = 1}).array()};
    };
    EXPECT_TRUE(
        agrees(convolve, {whole({2, 8, 4, 4}, dtype), whole({8, 8, 3, 3}, dtype)}, spacing(dtype)));
  }
}

TEST_F(Libraries, AverageWindows) {
  const auto pool = with_gradients([](const Variables& x) {
    return average_pooling_2d(x[0], {3, 2}, {.stride = Size2{2, 1}, .pad = {1, 0}});
  });
  for (const Layout& layout : typical_layouts(4))
    EXPECT_TRUE(agrees(pool, {to_array(Naive(whole({2, 3, 6, 5})), float32, layout)}, 1e-6));
}

TEST_F(Libraries, NormaliseBatchesAndKeepTheirStatistics) {
  const auto normalise = [](Given inputs) {
    const BatchNormalizationFunctionOptions options{.running_mean = zeros({3}),
                                                    .running_var = ones({3})};
    Arrays results = with_gradients(
        [&](const Variables& x) { return batch_normalization(x[0], x[1], x[2], options); })(inputs);
    results.insert(results.end(), {options.running_mean, options.running_var});
    return results;
  };
  const Array parameters = spread({7}, 0.5, 2, float32);
  for (const int layout : {0, 2}) {
    const Array x =
        to_array(Naive(spread({4, 3, 2, 5}, 0, 9)), float32, typical_layouts(4)[layout]);
    EXPECT_TRUE(agrees(normalise, {x, parameters[slice(1, 4)], parameters[slice(4)]}, 1e-5));
  }
}

}  // namespace
}  // namespace catena::test
