#include <cmath>
#include <numbers>

#include "catena/core/runtime.h"
#include "catena/functions/bilinear.h"
#include "catena/functions/covariance_loss.h"
#include "catena/functions/evaluation.h"
#include "catena/functions/likelihood_loss.h"
#include "catena/functions/margin_loss.h"
#include "catena/functions/regression_loss.h"
#include "catena/functions/sampled_loss.h"
#include "catena/functions/sequence_loss.h"
#include "catena/static_graph/static_graph.h"
#include "support/functions.h"

namespace catena::test {
namespace {

/// sin(0), sin(1)..., which other libraries can be given too.
Array sine_wave(const Shape& shape) {
  return sin(arange(shape.elements(), float64)).reshape(shape);
}

TEST(RegressionLoss, KeepsItsRange) {  // hard cases 8 and 9
  const Array threes = full({30000}, 3, float16);
  EXPECT_TRUE(same_bits(mean_absolute_error(threes, zeros_like(threes)), full({}, 3, float16)));
  EXPECT_TRUE(holds(mean_absolute_error(leaf({3e38, 0}), leaf({-3e38, 0})), {3e38}, 1e-6));
  const Variable x = leaf({1e30, -kInf, 0.5, kNan});
  const Variable y = huber_loss(x, zeros({4}), 2, {HuberReduce::no});
  EXPECT_TRUE(holds(y, {2e30, kInf, 0.125, kNan}, 1e-6));
  EXPECT_TRUE(has_gradient(y, x, {2, -2, 0.5, kNan}));
  const Variable wide = leaf({4, 1}, {1.5e19, -1.5e19, 1.5e19, -1.5e19});
  EXPECT_TRUE(holds(cross_covariance(wide, wide, {CovarianceReduce::no}), {2.25e38}, 1e-6));
}

TEST(LikelihoodLoss, IsExactAtItsExtremes) {
  const LikelihoodOptions each{LikelihoodReduce::no};
  const Variable logits = leaf({kInf, -kInf, 30, kInf});
  const Variable surprise = bernoulli_nll(constant({1, 0, 1, 0}), logits, each);
  EXPECT_TRUE(holds(surprise, {0, 0, std::exp(-30), kInf}, 1e-6));
  EXPECT_TRUE(has_gradient(surprise, logits, {0, 0, -std::exp(-30), 1}, 1e-6));
  EXPECT_TRUE(holds(gaussian_kl_divergence(zeros({3}), leaf({1e-3, kInf, -kInf}), each),
                    {2.500834e-7, kInf, kInf}, 1e-3));
  EXPECT_TRUE(holds(gaussian_nll(leaf({1e25, 1}), leaf({0, 1}), leaf({100, -200}), each),
                    {1860088.9, -99.081061}, 1e-5));
}

TEST(MarginLoss, HasFiniteGradientsAtEqualNearAndFarRows) {  // hard cases 6 and 9
  const Variable x = leaf({3, 2}, {0, 0, 3e-25, 4e-25, 3e25, kInf});
  const Variable y = contrastive(x, zeros({3, 2}), array({0, 0, 0}), {.reduce = Reduce::no});
  EXPECT_TRUE(holds(y, {0.5, 0.5, 0}));
  EXPECT_TRUE(has_gradient(y, x, {0, 0, -0.6, -0.8, 0, 0}, 1e-6));
  EXPECT_TRUE(holds(derivative(y, x, 2)[0], {0, 0}));
  const Array far = full({1, 2}, 1e25);
  EXPECT_TRUE(holds(triplet(zeros({1, 2}), far, far), {0.2}, 1e-6));
}

TEST(ClusteringLoss, AgreesWithChainerAndIgnoresTheBackground) {
  const Array ids = constant({3, 4}, {0, 1, 1, 3, 4, 2, 2, 2, 3, 3, 0, 1}, int32);
  const Variable x = variable(sine_wave({3, 3, 4}));
  x.array()[{0, 0, 0}].fill(kNan);
  const auto [variance, distance, regularization] =
      discriminative_margin_based_clustering_loss(x, ids, 0.1, 1, 3, {LossNorm::l2, 2, 3, 0.5});
  EXPECT_TRUE(holds(stack({variance, distance, regularization}),
                    {0.642589878, 3.338476022, 0.219602253}, 1e-7));
  EXPECT_TRUE(all(isfinite(derivative(variance + distance, x, 2).array())).item<bool>());
}

TEST(SampledLoss, SurvivesASureMistakeAndAnIgnoredNan) {
  const Variable x = leaf({1, 1}, {100});
  const Variable loss = black_out(x, array({0}), constant({3, 1}, {0, 2, 0}), array({{1, 2}}));
  EXPECT_TRUE(holds(loss, {400 - std::numbers::ln2}, 1e-6));
  EXPECT_TRUE(has_gradient(loss, x, {4}, 1e-6));

  const Variable w = leaf({2, 1}, {0, 0});
  const Variable total =
      negative_sampling(leaf({2, 1}, {kNan, 2}), array({-1, 0}), w, WalkerAlias({0, 1}), 3);
  EXPECT_TRUE(holds(total, {4 * std::numbers::ln2}, 1e-6));
  EXPECT_TRUE(has_gradient(total, w, {-1, 3}));
}

TEST(WalkerAliasDraws, FollowTheWeights) {
  seed(3);
  const Values shares{0.05, 0, 0.6, 0.2, 0, 0.15};
  const WalkerAlias sampler({1e307, 0, 12e307, 4e307, 0, 3e307});
  const Array ids = sampler.sample({40000, 1});
  const Array found = mean(ids == arange(6), 0);
  EXPECT_TRUE(holds(found, shares, 0.06));
  for (const Values& bad : {Values{}, {0, 0}, {1, -1}, {1, kNan}, {kInf}}) {
    EXPECT_REFUSED(WalkerAlias(bad), ValueError, "WalkerAlias");
  }
}

TEST(Crf, SumsOverAllPathsAndRespectsForbiddenOnes) {  // hard cases 3 and 5
  const Variable cost = leaf({2, 2}, {0, -kInf, 0, 0});
  const Variables xs(3, zeros({2, 2}));
  // Of the paths 000, 100, 110 and 111, the second sequence takes none.
  const Variable loss =
      crf1d(cost, xs, {array({1, 0}), array({0, 1}), array({0, 1})}, {Reduce::no});
  EXPECT_TRUE(holds(loss, {std::log(4), kInf}, 1e-6));
  EXPECT_TRUE(has_gradient(loss[0], cost, {-0.25, 0, -0.5, 0.75}, 1e-6));
  const BestPath best = argmax_crf1d(cost, xs);
  EXPECT_TRUE(holds(stack(best.path), Values(6, 0)));
  EXPECT_TRUE(has_gradient(best.score, cost, {4, 0, 0, 0}));
}

TEST(Crf, KeepsItsPrecisionOverLongSequences) {  // hard case 7
  const Variables xs(100, constant({1, 2}, {1000, 990}));
  EXPECT_TRUE(holds(crf1d(zeros({2, 2}), xs, Variables(100, array({0}))),
                    {100 * std::log1p(std::exp(-10))}, 1e-2));
}

TEST(Ctc, AgreesWithPyTorchAndNeverReadsThePadding) {
  const Array t = array({{1, 2, 1, 3, 3, 1, 2, 1, 2, 1},
                         {3, 3, 1, 2, 1, 2, 1, -1, -1, 99},
                         {2, 1, 2, 1, 3, 3, 1, 2, 1, 2}});
  const CTCOptions options{array({30, 21, 4}), array({10, 7, 0}), Reduce::no};
  for (const auto& [dtype, is_fast] :
       {std::pair(float64, true), {float32, true}, {float32, false}}) {
    const auto mode = using_config(&Config::fast_paths, is_fast);
    const Variable x = variable((3 * sine_wave({30, 3, 5})).astype(dtype));
    x.array()[{slice(21), 1}].fill(kNan);
    const Variable loss = connectionist_temporal_classification(x, t, 0, options);
    EXPECT_TRUE(holds(loss, {46.27897275, 34.79409920, 15.19598465}, 1e-6));
    const Variable gradient = grad(loss, x);
    EXPECT_TRUE(holds(gradient[{3, 1}],
                      {-0.36571404, 0.11876534, 0.62880861, -0.38795557, 0.00609566}, 0, 1e-6));
    EXPECT_TRUE(holds(gradient[{25, 1}], Values(5, 0)));
    EXPECT_TRUE(matches(gradient, slope(loss, x), 0, 1e-6));
  }
}

TEST(Ctc, TakesMaskedSymbolsImpossibleLabelsAndNoFrames) {  // hard cases 4, 5 and 11
  for (const bool is_fast : {true, false}) {
    const auto mode = using_config(&Config::fast_paths, is_fast);
    const Variable x = variable(zeros({2, 4, 3}));
    x.array()[{slice(), 0, 2}].fill(-kInf);
    x.array()[{1, 3, 0}].fill(kNan);
    const Variable loss = connectionist_temporal_classification(
        x, ones({4, 2}, int32), 0, {array({2, 2, 0, 2}), array({1, 2, 0, 1}), Reduce::no});
    EXPECT_TRUE(holds(loss, {-std::log(0.75), kInf, 0, kNan}, 1e-6));
    const Variable gradient = grad(loss, x);
    EXPECT_TRUE(
        holds(gradient[{0, slice(0, 3)}], {1.0 / 6, -1.0 / 6, 0, 0, 0, 0, 0, 0, 0}, 0, 1e-6));
    EXPECT_TRUE(all(isfinite(derivative(loss, x, 2).array()[{slice(), slice(0, 3)}])).item<bool>());
  }
  EXPECT_TRUE(
      holds(connectionist_temporal_classification(zeros({0, 1, 2}), zeros({1, 0}, int32), 0), {0}));
}

TEST(Evaluation, CountsEachClassInAPlanToo) {
  const Array y = eye(4)[array({0, 0, 1, 2, 1, 3})];
  const Array t = array({0, 1, 1, 1, 7, 0});
  const auto summarize = static_graph([](const Array& scores, const Array& labels) {
    return classification_summary(scores, labels, {.label_num = 3, .beta = 2, .ignore_label = 7});
  });
  const ClassificationSummary summary = summarize(y, t);
  EXPECT_TRUE(holds(summary.precision, {0.5, 1, 0}));
  EXPECT_TRUE(holds(summary.recall, {0.5, 1.0 / 3, kNan}));
  EXPECT_TRUE(holds(summary.fbeta, {0.5, 5.0 / 13, kNan}, 1e-15));
  EXPECT_TRUE(holds(f1_score(y, t, {.ignore_label = 7}).support, {2, 3, 0, 0}));
  const Array truth = constant({3, 2}, {0.1, 1e200, 0.1, 2e200, 0.1, 3e200}, float64);
  EXPECT_TRUE(holds(r2_score(truth * 1.5, truth, {Multioutput::raw_values}), {0, -0.75}, 1e-14));
}

TEST(SpecialLoss, RefusesLabelsOutOfRange) {  // hard case 10
  const Array x = zeros({1, 3});
  const Array w = zeros({3, 3});
  const Array fine = array({0});
  const Array frames = zeros({2, 1, 3});
  for (const int label : {-2, 3}) {
    const Array bad = array({label});
    const auto expect_refused = [](const char* name, const std::function<void()>& call) {
      EXPECT_REFUSED((call(), synchronize()), IndexError, name);
    };
    expect_refused("hinge", [&] { hinge(x, bad); });
    expect_refused("contrastive", [&] { contrastive(x, x, bad); });
    expect_refused("recall", [&] { recall(x, bad); });
    expect_refused("black_out", [&] { black_out(x, fine, w, bad[newaxis]); });
    expect_refused("negative_sampling", [&] { negative_sampling(x, bad, w, WalkerAlias({1}), 1); });
    expect_refused("crf1d", [&] { crf1d(w, {x, x}, {fine, bad}); });
    for (const auto& arguments : {std::pair(bad, CTCOptions{}), {fine, {bad}}, {fine, {{}, bad}}}) {
      expect_refused("connectionist_temporal_classification", [&] {
        connectionist_temporal_classification(frames, arguments.first[newaxis], 1,
                                              arguments.second);
      });
    }
  }
}

TEST(SpecialLoss, RefusesBadArguments) {
  const Array x = zeros({2, 3});
  const Array w = zeros({3, 3});
  const Array t = array({0, 0});
  EXPECT_REFUSED(huber_loss(x, x, -1), ValueError, "huber_loss", "-1");
  EXPECT_REFUSED(huber_loss(x[0], x[0], 1), ShapeError, "huber_loss", "(3,)");
  EXPECT_REFUSED(gaussian_nll(x, x, w), ShapeError, "gaussian_nll", "(3, 3)");
  EXPECT_REFUSED(bernoulli_nll(x, x.astype(float16)), DtypeError, "bernoulli_nll");
  EXPECT_REFUSED(triplet(x, x, x, {.margin = 0}), ValueError, "triplet", "margin");
  EXPECT_REFUSED(cross_covariance(x, w), ShapeError, "cross_covariance", "(3, 3)");
  EXPECT_REFUSED(crf1d(w, {x[slice(1)], x}, {t[slice(1)], t}), ShapeError, "crf1d", "grows");
  EXPECT_REFUSED(argmax_crf1d(w, {}), ValueError, "argmax_crf1d");
  EXPECT_REFUSED(negative_sampling(
                     x, t, w, [&](const Shape&) { return Array(t); }, 1),
                 ShapeError, "negative_sampling", "(2, 2)");
  EXPECT_REFUSED(connectionist_temporal_classification({x, x}, expand_dims(t, 1), 3), ValueError,
                 "connectionist_temporal_classification", "blank");
  EXPECT_REFUSED(bilinear(x, x, zeros({3, 3, 3}), w), ValueError, "bilinear", "V2");
  EXPECT_REFUSED(bilinear(x, x, zeros({3, 2, 3})), ShapeError, "bilinear", "(3, 3, 3)");
}

TEST(SpecialLoss, IsFloat32InMixedPrecision) {
  const Variable x = variable(spread({2, 3}, -2, 2, bfloat16));
  const Variable w = variable(spread({3, 3}, -2, 2, float32));
  const Variable y = w[slice(1)];
  const Array t = array({0, 1});
  const auto scope = mixed_precision();
  for (const Variable& loss :
       {mean_absolute_error(x, y), squared_error(x, x), huber_loss(x, y, 1), hinge(x, t),
        contrastive(x, y, t), triplet(x, y, x), cross_covariance(x, y), decov(x),
        gaussian_nll(y, x, x), negative_sampling(x, t, w, WalkerAlias({1}), 1),
        black_out(x, t, w, expand_dims(t, 1)), crf1d(w, {x, x}, {t, t}),
        connectionist_temporal_classification({x, x}, expand_dims(t, 1), 2),
        discriminative_margin_based_clustering_loss(x, t, 1, 1, 2).distance}) {
    EXPECT_EQ(loss.dtype(), float32);
    EXPECT_EQ(grad(loss, x).dtype(), bfloat16);
  }
}

}  // namespace
}  // namespace catena::test
