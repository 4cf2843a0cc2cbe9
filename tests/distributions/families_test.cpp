// What holds for every distribution.

#include "distributions/families.h"

#include <cmath>

#include "catena/static_graph/static_graph.h"

namespace catena::test {
namespace {

class EveryDistribution : public testing::TestWithParam<DistributionFamily> {
 protected:
  /// The results and two samples, and then the gradients of all those.
  static Arrays outcomes(const Arrays& inputs) {
    const Variables xs = leaves_of(inputs);
    Variables ys = GetParam().results(xs);
    ys.push_back(GetParam().first(xs)->sample(2));
    Arrays all;
    for (const Variables& group : {ys, weighted_gradients(ys, xs, false)}) {
      for (const Variable& each : group) all.push_back(each.array());
    }
    return all;
  }
};

TEST_P(EveryDistribution, AgreesWithSciPyOrSaysWhatItLacks) {
  const DistributionFamily& family = GetParam();
  const Variables inputs = leaves_of(family.inputs(float64));
  const AnyDistribution p = family.first(inputs);
  const AnyDistribution q = family.second(inputs);
  const Variable& x = inputs.back();
  const auto check = [&](const char* method, std::optional<double> want,
                         const std::function<Variable()>& got) {
    if (want) {
      EXPECT_TRUE(holds(got().reshape({-1})[0], {*want}, 1e-8, 1e-9)) << method;
    } else {
      EXPECT_TRUE(refuses<NotImplementedError>(got, {p->name()})) << method;
    }
  };
  const auto mapped = [](std::optional<double> value, double (*function)(double)) {
    return value ? std::optional(function(*value)) : value;
  };
  const auto& want = family.want;
  check("log_prob", want.log_prob, [&] { return p->log_prob(x); });
  check("prob", mapped(want.log_prob, std::exp), [&] { return p->prob(x); });
  check("perplexity", mapped(want.log_prob, std::exp), [&] { return 1 / p->perplexity(x); });
  check("cdf", want.cdf, [&] { return p->cdf(x); });
  check("log_cdf", mapped(want.cdf, std::log), [&] { return p->log_cdf(x); });
  if (p->event_shape().ndim() == 0) {
    check("survival", want.cdf, [&] { return 1 - p->survival_function(x); });
    check("log_survival", want.cdf, [&] { return 1 - exp(p->log_survival_function(x)); });
  }
  check("icdf", want.icdf, [&] { return p->icdf(array(0.2)); });
  check("entropy", want.entropy, [&] { return p->entropy(); });
  check("perplexity", mapped(want.entropy, std::exp), [&] { return p->perplexity(); });
  check("mean", want.mean, [&] { return p->mean(); });
  check("variance", want.variance, [&] { return p->variance(); });
  check("covariance", want.variance, [&] { return p->covariance(); });
  check("stddev", mapped(want.variance, std::sqrt), [&] { return p->stddev(); });
  check("mode", want.mode, [&] { return p->mode(); });
  check("kl_divergence", want.divergence, [&] { return kl_divergence(*p, *q); });
  check("kl_divergence from itself", 0, [&] { return kl_divergence(*p, *p); });
  check("cross_entropy", want.entropy, [&] { return cross_entropy(*p, *q) - *want.divergence; });
  EXPECT_NE(p->support(), "");
  EXPECT_EQ(p->params().size(), family.p.size());
}

TEST_P(EveryDistribution, AgreesWithDifferencesToThirdOrder) {
  const auto results = [](const Variables& inputs) { return GetParam().results(inputs); };
  EXPECT_TRUE(is_differentiable(results, GetParam().inputs(float64), 3));
}

TEST_P(EveryDistribution, HasSamplesThatAreSmoothToThirdOrderOrConstant) {
  const auto samples = [](const Variables& inputs) {
    seed(3);
    return GetParam().first(inputs)->sample(2);
  };
  Arrays parameters = GetParam().inputs(float64);
  parameters.resize(GetParam().p.size());
  if (GetParam().is_discrete) {
    EXPECT_FALSE(samples(leaves_of(parameters)).requires_grad());
  } else {
    EXPECT_TRUE(is_differentiable(samples, parameters, 3));
  }
}

TEST_P(EveryDistribution, KeepsEachFloatDtypeAndItsPrecision) {
  for (const Dtype dtype : {float16, bfloat16, float32}) {
    const Arrays inputs = GetParam().inputs(dtype);
    Arrays wide;
    for (const Array& input : inputs) wide.push_back(input.astype(float64));
    const Variables got = GetParam().results(leaves_of(inputs));
    const Variables want = GetParam().results(leaves_of(wide));
    for (std::size_t i = 0; i < want.size(); ++i) {
      EXPECT_TRUE(matches(got[i], want[i], 8 * spacing(dtype), 8 * spacing(dtype))) << i;
    }
    for (const Array& each : outcomes(inputs)) {
      EXPECT_TRUE(each.dtype() == dtype || each.dtype() == int32) << each.dtype();
    }
  }
}

TEST_P(EveryDistribution, BroadcastsBatchesAndPutsSamplesInFront) {
  const DistributionFamily& family = GetParam();
  const Variables single = leaves_of(family.inputs(float64));
  const Variables wide = leaves_of(family.inputs(float64, {2, 1}));
  const Variables tall = leaves_of(family.inputs(float64, {3}));
  const AnyDistribution p = family.first(wide);
  const auto repeats = [](const Variable& got, const Shape& shape, std::optional<double> want) {
    return matches(got, Naive(shape, Values(shape.elements(), *want)), 1e-8);
  };
  EXPECT_EQ(p->batch_shape(), Shape({2, 1}));
  EXPECT_EQ(p->event_shape(), family.x.shape);
  EXPECT_TRUE(repeats(p->log_prob(single.back()), {2, 1}, family.want.log_prob));
  EXPECT_TRUE(repeats(p->log_prob(tall.back()), {2, 3}, family.want.log_prob));
  EXPECT_TRUE(repeats(kl_divergence(*p, *family.second(tall)), {2, 3}, family.want.divergence));
  EXPECT_EQ(p->sample().shape(), wide.back().shape());
  EXPECT_EQ(p->log_prob(p->sample(4)).shape(), Shape({4, 2, 1}));
  EXPECT_EQ(p->log_prob(p->sample({4, 0, 3})).shape(), Shape({4, 0, 3, 2, 1}));
  if (family.p.size() == 2) {
    const AnyDistribution mixed = family.make({wide[0], tall[1]});
    EXPECT_TRUE(repeats(mixed->entropy(), {2, 3}, family.want.entropy));
    EXPECT_EQ(mixed->mean().shape(), mixed->sample().shape());
  }
}

TEST_P(EveryDistribution, TakesAnEmptyBatch) {  // hard case 11
  for (const Array& each : outcomes(GetParam().inputs(float32, {0}))) EXPECT_EQ(each.size(), 0);
}

TEST_P(EveryDistribution, GivesNanForANanParameter) {
  const Arrays inputs = GetParam().inputs(float32);
  inputs[0].fill(kNan);
  const Variables results = GetParam().results(leaves_of(inputs));
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(holds(results[i], {kNan})) << i;
}

TEST_P(EveryDistribution, IsReplayedWithNewSamples) {
  const auto step = static_graph([](const Arrays& inputs) { return outcomes(inputs); });
  const Arrays inputs = GetParam().inputs(float32, {2});
  seed(1);
  const std::vector<Arrays> want{outcomes(inputs), outcomes(inputs)};
  seed(1);
  for (const Arrays& call : want) {
    const Arrays got = step(inputs);
    for (std::size_t i = 0; i < call.size(); ++i) {
      EXPECT_TRUE(matches(got[i], call[i], 1e-4, 1e-4)) << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Families, EveryDistribution, testing::ValuesIn(distribution_families()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace catena::test
