#include "catena/links/normalization.h"
#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

TEST(GroupNorm, KeepsItsPrecisionAndItsRange) {  // hard cases 7 and 9
  const Array x = constant({1, 6}, {1e7, 1e7 + 2, 3e25, -3e25, 5, 5});
  EXPECT_TRUE(holds(GroupNormalization(3)(x), {-1, 1, 1, -1, 0, 0}, 1e-5));
  const GroupNormalization lazy(4);
  EXPECT_REFUSED(lazy(x), ShapeError, "GroupNormalization", "4 groups");
  EXPECT_TRUE(is_like(lazy(zeros({2, 8}, float16)), {2, 8}, float16));
}

TEST(BatchRenorm, FollowsNewLimitsInAPlanToo) {
  const Array x = constant({2, 1}, {1, 5});
  const BatchRenormalization link(1, {.decay = 1, .eps = 0, .use_beta = false});
  const auto step = static_graph([&](const Array& input) { return link(input).array(); });
  EXPECT_TRUE(holds(step(x), {-1, 1}, 1e-6));
  link.set_limits(10, 10);  // wide enough to normalise by the running statistics alone
  EXPECT_TRUE(holds(step(x), {1, 5}, 1e-6));
  EXPECT_REFUSED(link.set_limits(0.5, 0), ValueError, "BatchRenormalization", "0.5");
  EXPECT_REFUSED(batch_renormalization(x, link.gamma, link.gamma, 1, 0, {}), ValueError,
                 "batch_renormalization", "running_mean");
}

TEST(BatchRenorm, AveragesBatchesEquallyInFinetuning) {
  const BatchRenormalization link(1);
  for (const Values& batch : {Values{1, 5}, {}, {7, 7}}) {
    link(constant({std::ssize(batch), 1}, batch), {.finetune = true});
  }
  EXPECT_TRUE(holds(concatenate({link.avg_mean, link.avg_var}), {5, 4}, 1e-6));
  EXPECT_TRUE(holds(link.N, {2}));
}

TEST(Decorrelation, HasRightGradientsWhereEigenvaluesAreEqual) {
  const auto whiten = [](const Variables& x) {
    return decorrelated_batch_normalization(x[0], {.groups = 1, .eps = 0.25});
  };
  // The covariance is the identity, zero, and of rank 1.
  for (const Array& x : {constant({4, 2}, {1, 1, 1, -1, -1, 1, -1, -1}, float64),
                         zeros({2, 2}, float64), spread({2, 3})}) {
    EXPECT_TRUE(is_differentiable(whiten, {x}, 3));
  }
}

TEST(Decorrelation, WhitensHugeValuesAndKeepsItsStatistics) {  // hard case 9
  const Array x = spread({6, 4}, -1e25, 1e25, float32);
  const DecorrelatedBatchNormalization link(4, {.groups = 1});
  const Variable y = link(x, {.finetune = true});
  EXPECT_TRUE(matches(matmul(y, y, {.transa = true}) / 6, eye(4), 0, 1e-5));
  const auto testing = using_config(&Config::train, false);
  EXPECT_TRUE(matches(link(x), y * 1.2, 0, 1e-4));
  EXPECT_REFUSED(DecorrelatedBatchNormalization(4), ShapeError, "DecorrelatedBatchNormalization");
}

}  // namespace
}  // namespace catena::test
