#include <cmath>

#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

constexpr std::int64_t kNoiseDraws = 20000;

TEST(Noise, ZoneoutKeepsOldElementsAtItsRatio) {
  seed(1);
  const Array old = full({kNoiseDraws}, kNan);
  const Array fresh = zeros({kNoiseDraws});
  for (const double ratio : {0.0, 0.3, 1.0}) {
    EXPECT_TRUE(holds(mean(isnan(zoneout(old, fresh, ratio).array())), {ratio}, 0.04));
  }
}

TEST(Noise, GaussianHasItsMeanAndVariance) {
  seed(2);
  const Variable y = gaussian(full({kNoiseDraws}, 3), full({kNoiseDraws}, std::log(4)));
  EXPECT_TRUE(holds(mean(y), {3}, 0.02));
  EXPECT_TRUE(holds(mean(square(y - 3)), {4}, 0.04));
  EXPECT_TRUE(holds(gaussian(leaf({}, {2}), leaf({}, {-kInf})), {2}));
}

TEST(Noise, ColdGumbelSoftmaxDrawsClassesByTheirProbabilities) {
  seed(3);
  const Array log_pi = log(constant({4, 1}, {0.1, 0.6, 0, 0.3}));
  const Variable y = gumbel_softmax(broadcast_to(log_pi, {4, kNoiseDraws}), 1e-3, 0);
  EXPECT_TRUE(holds(mean(y, 1), {0.1, 0.6, 0, 0.3}, 0.08));
}

TEST(Noise, DropconnectKeepsTheMeanAndDropsExactly) {
  seed(4);
  const Array w = ones({kNoiseDraws / 2, 1});
  for (const bool is_batchwise : {true, false}) {
    const Variable y = simplified_dropconnect(ones({2, 1}), w, {},
                                              {.ratio = 0.75, .use_batchwise_mask = is_batchwise});
    EXPECT_TRUE(holds(stack({mean(y), min(y), max(y)}), {1, 0, 4}, 0.06));
    EXPECT_EQ(array_equal(y.array()[0], y.array()[1]), !is_batchwise);
  }
  const Variable weights = leaf({1, 2}, {3, kInf});
  const Variable y = simplified_dropconnect(leaf({1, 2}, {1, kNan}), weights, {},
                                            {.mask = constant({1, 1, 2}, {1, 0})});
  EXPECT_TRUE(holds(y, {6}));
  EXPECT_TRUE(has_gradient(y, weights, {2, 0}));
}

TEST(Noise, IsDrawnAnewByEachReplay) {
  const auto noisy = [](const Array& x) {
    return simplified_dropconnect(gumbel_softmax(zoneout(x, gaussian(x, x)), 1), x).array();
  };
  const auto step = static_graph(noisy);
  const Array x = spread({3, 4});
  seed(5);
  const Arrays want{noisy(x), noisy(x)};
  seed(5);
  for (const Array& each : want) EXPECT_TRUE(matches(step(x), each, 1e-10));
}

TEST(Noise, RefusesBadArguments) {
  const Array x = zeros({2, 3});
  EXPECT_REFUSED(zoneout(x, x, 1.5), ValueError, "zoneout", "1.5");
  EXPECT_REFUSED(zoneout(x, x[0]), ShapeError, "zoneout");
  EXPECT_REFUSED(gaussian(x, x, {.eps = x[0]}), ShapeError, "gaussian");
  EXPECT_REFUSED(gumbel_softmax(x, 0), ValueError, "gumbel_softmax", "tau");
  EXPECT_REFUSED(gumbel_softmax(x, 1, 2), AxisError, "gumbel_softmax");
  EXPECT_REFUSED(simplified_dropconnect(x, x, {}, {.ratio = 1}), ValueError,
                 "simplified_dropconnect");
  EXPECT_REFUSED(simplified_dropconnect(x, x, {}, {.mask = x}), ShapeError,
                 "simplified_dropconnect", "(2, 2, 3)");
}

}  // namespace
}  // namespace catena::test
