// The fast paths of convolution, against the composition in float64.

#include "catena/functions/convolution.h"

#include <thread>

#include "backends/cpu/onednn.h"
#include "functions/images/library_convolutions.h"
#include "support/functions.h"
#include "support/property.h"
#include "support/work.h"

namespace catena::test {
namespace {

class FastPathCounter final : public Observer {
 public:
  int count = 0;

 private:
  void observe(const Launch& work) override {
    if (std::holds_alternative<primitive::Convolution>(work.primitive)) ++count;
  }
};

struct Case {
  Array x, w, b, gy;
  ConvolutionOptions options;

  Case(const Shape& images, const Shape& weights, const ConvolutionOptions& settings)
      : x(normal(images)), w(normal(weights)), b(normal({weights[0]})), options(settings) {
    gy = normal(convolution_2d(x, w, b, options).shape());
  }

  /// y, gx and gw.
  Arrays results(Dtype dtype) const {
    const Variable images = variable(x.astype(dtype));
    const Variable weights = variable(w.astype(dtype));
    const Variable y = convolution_2d(images, weights, b.defined() ? b.astype(dtype) : b, options);
    sum(y * gy.astype(dtype)).backward();
    return {y.array(), images.grad(), weights.grad()};
  }

  /// Whether all agree to within this much of the largest finite value.
  Verdict is_accurate(double tolerance) const {
    const Arrays got = results(float32);
    const auto composed = using_config(&Config::fast_paths, false);
    const Arrays want = results(float64);
    for (int i = 0; i < 3; ++i) {
      const Array size = abs(want[i]);
      const double atol = tolerance * max(where(size < kInf, size, 0)).item();
      if (all(abs(got[i].astype(float64) - want[i]) <= atol).item<bool>()) continue;
      Verdict verdict = matches(got[i], want[i], 0, atol);
      if (!verdict)
        return verdict << " in result " << i << " of " << describe(x) << " by " << describe(w);
    }
    return testing::AssertionSuccess();
  }

  int fast_paths() const {
    FastPathCounter counter;
    results(float32);
    return counter.count;
  }

  void vary() {
    if (draw_bool()) w = moveaxis(moveaxis(w, 1, -1).copy(), -1, 1);
    if (draw_bool()) b = {};
  }
};

TEST(Winograd, MatchesTheComposition) {
  for_all(16, [] {
    const ThreadCount threads(static_cast<int>(draw(1, 3)));
    const auto channels = [] { return 16 * draw(2, 5); };
    const std::int64_t inputs = channels();
    Case test({draw(2, 5), inputs, draw(12, 15), draw(12, 15)}, {channels(), inputs, 3, 3},
              {.pad = {draw(0, 3), draw(1, 2)}});
    test.vary();
    require(test.fast_paths() == 3, "a fast path was not taken");
    require(test.is_accurate(1e-5));
  });
}

TEST(Winograd, HandlesManyChannelsOnTinyImages) {
  const Case test({20, 144, 4, 3}, {160, 144, 3, 3}, {.pad = 1});
  EXPECT_EQ(test.fast_paths(), 3);
  EXPECT_TRUE(test.is_accurate(1e-5));
}

TEST(Winograd, KeepsInfinityAndNanWithinTheirWindows) {
  for (const double value : {kInf, kNan}) {
    const Case test({2, 32, 12, 12}, {48, 32, 3, 3}, {.pad = {1, 0}});
    test.x[{1, 3, 5, 6}].fill(value);
    test.gy[{0, 7, 4, 4}].fill(value);
    EXPECT_EQ(test.fast_paths(), 3);
    EXPECT_TRUE(test.is_accurate(1e-5));
  }
}

TEST(Winograd, DoesNotOverflowWhereThePlainSumFits) {
  const Array x = full({2, 32, 12, 12}, 3e38);
  const Array w = full({32, 32, 3, 3}, 1e-30);
  EXPECT_TRUE(matches(convolution_2d(x, w), full({2, 32, 10, 10}, 288 * 3e8), 1e-5));
}

TEST(Convolution, AnyFastPathMatchesTheComposition) {
  int taken = 0;
  for_all(24, [&] {
    const std::int64_t groups = draw_from(std::array{1, 1, 2, 16});
    const auto channels = [&] { return groups == 16 ? 1 : draw_from(std::array{3, 16, 24}); };
    const std::int64_t inputs = channels();
    const auto pair = [](int low, int high) { return Size2(draw(low, high), draw(low, high)); };
    Case test({draw(2, 3), groups * inputs, draw(20, 30), draw(20, 30)},
              {groups * channels(), inputs, draw(1, 5), draw(1, 5)},
              {pair(1, 2), pair(0, 2), draw_bool(), draw_bool() ? pair(1, 2) : 1, groups});
    test.vary();
    taken += test.fast_paths();
    require(test.is_accurate(1e-5));
  });
  EXPECT_TRUE(taken > 0 || !cpu::onednn::kAvailable);
}

TEST(Convolution, OfEveryKindReachesOneDnn) {
  expect_library_convolutions(cpu::onednn::kAvailable);
}

TEST(ThreadsConvolution, RunsOneShapeOnSeveralThreadsAtOnce) {
  for (const int stride : {1, 2}) {
    const Case test({2, 32, 16, 16}, {32, 32, 3, 3}, {.stride = stride, .pad = 1});
    std::array<Arrays, 3> results;
    {
      std::vector<std::jthread> threads;
      threads.reserve(results.size());
      for (Arrays& result : results) threads.emplace_back([&] { result = test.results(float32); });
    }
    const Arrays want = test.results(float32);
    for (const Arrays& result : results) {
      for (int i = 0; i < 3; ++i) EXPECT_TRUE(same_bits(result[i], want[i]));
    }
  }
}

}  // namespace
}  // namespace catena::test
