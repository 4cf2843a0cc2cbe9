#include <cmath>

#include "distributions/families.h"

namespace catena::test {
namespace {

/// All its weight is on one value.
class PointMass : public Distribution {
 public:
  explicit PointMass(Variable value)
      : Distribution("PointMass", value.shape()), value_(std::move(value)) {}

  Variable mean() const override { return value_; }
  Variable sample_n(std::int64_t n) const override {
    return broadcast_to(value_, shape_of_samples(n));
  }

 private:
  Variable value_;
};

TEST(DistributionInterface, TakesAUsersClassAndItsDivergence) {
  const PointMass mass(constant({2, 1}, {0, 2}));
  const dist::Normal standard(0, 1);
  EXPECT_TRUE(matches(mass.sample({1, 2}), Naive({1, 2, 2, 1}, {0, 2, 0, 2})));
  EXPECT_REFUSED(mass.entropy(), NotImplementedError, "PointMass.entropy");
  EXPECT_REFUSED(kl_divergence(mass, mass), NotImplementedError, "kl_divergence", "PointMass");

  register_kl([](const PointMass& p, const dist::Normal& q) { return -q.log_prob(p.mean()); });
  EXPECT_TRUE(holds(kl_divergence(mass, standard), {0.9189385, 2.9189385}, 1e-6));
  EXPECT_REFUSED(kl_divergence(standard, mass), NotImplementedError, "kl_divergence",
                 "Normal and PointMass", "register_kl");
  const dist::Independent wrapped(dist::Normal(zeros({2, 1}), 1));
  EXPECT_TRUE(matches(kl_divergence(dist::Independent(mass), wrapped),
                      Naive({2}, {0.9189385, 2.9189385}), 1e-6));
}

TEST(DistributionInterface, ConvertsBetweenParameterisations) {
  const Variable two = constant({2});
  const dist::Normal by_log(1, {.log_scale = log(two)});
  EXPECT_TRUE(holds(by_log.params().at("scale"), {2}, 1e-6));
  EXPECT_TRUE(holds(dist::Normal(1, two).log_scale(), {std::log(2)}, 1e-6));
  EXPECT_TRUE(holds(kl_divergence(by_log, dist::Normal(1, {.scale = two})), {0}, 0, 1e-6));
  const dist::Uniform by_scale({.loc = two, .scale = two});
  EXPECT_TRUE(holds(by_scale.high(), {4}));
  EXPECT_TRUE(holds(dist::Uniform({.low = two, .high = two * 3}).scale(), {4}));
  EXPECT_TRUE(holds(kl_divergence(by_scale, dist::Uniform(2, 6)), {std::log(2)}, 1e-6));
  EXPECT_TRUE(holds(dist::Bernoulli(0.75).logit(), {std::log(3)}, 1e-6));
  EXPECT_TRUE(holds(dist::Bernoulli({.logit = two - 2}).p(), {0.5}));
  EXPECT_TRUE(holds(dist::Categorical({.logit = zeros({2})}).p(), {0.5, 0.5}));
  const dist::MultivariateNormal gaussian(zeros({2}),
                                          {.covariance = constant({2, 2}, {4, 2, 2, 2})});
  EXPECT_TRUE(holds(gaussian.scale_tril(), {2, 0, 1, 1}, 1e-6));
}

TEST(DistributionInterface, BernoulliTakesSoftTargetsUnlessChecked) {
  const Variable p = constant({0.2});
  EXPECT_TRUE(holds(dist::Bernoulli(p).log_prob(0.5), {std::log(0.4)}, 1e-6));
  EXPECT_TRUE(holds(dist::Bernoulli(p).prob(0.5), {0.5}, 1e-6));
  EXPECT_TRUE(holds(dist::Bernoulli({.p = p, .binary_check = true}).prob(constant({0, 0.5, 1})),
                    {0.8, 0, 0.2}, 1e-6));
}

TEST(DistributionInterface, NumbersAndConstantsTakeTheDtypeOfTheVariables) {
  const Variable wide = leaf({0.25}, float64);
  EXPECT_TRUE(is_like(dist::Normal(array(1), wide).log_prob(array(1.0F)), {1}, float64));
  EXPECT_TRUE(holds(dist::Bernoulli(wide).prob(array<bool>({true, false})), {0.25, 0.75}));
  EXPECT_TRUE(is_like(kl_divergence(dist::Normal(wide, 1), dist::Normal(0, 1)), {1}, float64));
  EXPECT_TRUE(is_like(dist::Normal(0, 1).sample({}), {}, float32));
  const auto scope = mixed_precision(float16);
  const dist::Normal mixed(leaf({0}, float16), leaf({1}));
  EXPECT_EQ(mixed.log_prob(leaf({0}, float16)).dtype(), float32);
}

TEST(DistributionInterface, StaysOnTheDeviceOfItsParameters) {
  const Variable a = leaf({2});
  const Variable b = leaf({3});
  const auto elsewhere = using_device(Device());
  const Variable y = dist::Beta(a, b).entropy() + dist::Beta(a, 3).log_prob(0.5);
  // At this order a formula is too long for one node.
  EXPECT_EQ(derivative(y, a, 4).device(), a.device());
}

TEST(DistributionInterface, SeesChangesToItsParameters) {
  const Variable log_scale = leaf({0});
  const dist::Normal d(0, {.log_scale = log_scale});
  EXPECT_TRUE(holds(d.variance(), {1}));
  log_scale.array().fill(1);
  EXPECT_TRUE(holds(d.variance(), {std::exp(2)}, 1e-6));
}

TEST(DistributionInterface, IndependentMovesBatchAxesToTheEvent) {
  const dist::Normal parts(spread({4, 3, 2}), 1);
  const Array x = spread({5, 1, 3, 2});
  const dist::Independent joint(parts);
  EXPECT_EQ(joint.batch_shape(), Shape({4}));
  EXPECT_EQ(joint.event_shape(), Shape({3, 2}));
  EXPECT_TRUE(matches(joint.log_prob(x), sum(parts.log_prob(x), {2, 3})));
  EXPECT_TRUE(matches(joint.survival_function(x), exp(joint.log_survival_function(x)), 1e-12));
  EXPECT_TRUE(matches(dist::Independent(parts, 0).entropy(), parts.entropy()));
  const dist::Independent nested(dist::Independent(parts, 1), 1);
  EXPECT_TRUE(matches(nested.log_prob(x), joint.log_prob(x), 1e-12));
  EXPECT_TRUE(matches(nested.covariance(), joint.covariance()));
  EXPECT_REFUSED(kl_divergence(nested, joint), NotImplementedError, "kl_divergence", "(2,)");

  const dist::Independent pairs(dist::OneHotCategorical(constant({2, 2}, {0.5, 0.5, 0.1, 0.9})), 1);
  EXPECT_TRUE(matches(
      pairs.covariance(),
      Naive({4, 4}, {0.25, -0.25, 0, 0, -0.25, 0.25, 0, 0, 0, 0, 0.09, -0.09, 0, 0, -0.09, 0.09}),
      1e-6));
}

TEST(DistributionInterface, BatchesOfVectorsMatchTheirMembers) {
  const Array loc = spread({3, 1, 2});
  const Array factors = spread({4, 2, 2}, 0.5, 2);
  const Array x = spread({5, 3, 4, 2});
  const Array logits = spread({3, 1, 4});
  const Array ids = array<int>({3, 0, 2, 2, 1});
  const Variable densities = dist::MultivariateNormal(loc, {.scale_tril = factors}).log_prob(x);
  const Variable masses = dist::Categorical({.logit = logits}).log_prob(ids);
  for_each_position({3, 4}, [&](const Position& at) {
    const dist::MultivariateNormal member(loc[{at[0], 0}], {.scale_tril = factors[at[1]]});
    EXPECT_TRUE(matches(densities[{slice(), at[0], at[1]}],
                        member.log_prob(x[{slice(), at[0], at[1]}]), 1e-12));
    EXPECT_TRUE(matches(masses[at[0]], log_softmax(logits[{at[0], 0}], 0)[ids], 1e-12));
  });
  EXPECT_TRUE(holds(dist::Dirichlet(constant({1.5, 2.5, 4})).covariance()[0],
                    {0.01692708, -0.00651042, -0.01041667}, 1e-5));
}

TEST(DistributionInterface, RefusesBadArguments) {
  const Variable two = leaf({0.5, 0.5});
  const Variable three = leaf({0.2, 0.3, 0.5});
  const dist::Normal pair(two, 1);
  EXPECT_REFUSED(dist::Normal(two, three), ShapeError, "Normal", "(2,)", "(3,)");
  EXPECT_REFUSED(dist::Normal(two, leaf({1}, float64)), DtypeError, "Normal", "float64");
  EXPECT_REFUSED(dist::Normal(Variable(), 1), ValueError, "Normal");
  EXPECT_REFUSED(dist::Normal(two, {.scale = two, .log_scale = two}), ValueError, "Normal",
                 "one of");
  EXPECT_REFUSED(dist::Bernoulli({.binary_check = true}), ValueError, "Bernoulli", "p and logit");
  EXPECT_REFUSED(dist::Uniform({.low = two, .scale = two}), ValueError, "Uniform", "low and high");
  EXPECT_REFUSED(dist::Poisson(array(3)), DtypeError, "Poisson", "int32");
  EXPECT_REFUSED(dist::Dirichlet(array(1.0)), ShapeError, "Dirichlet", "()");
  EXPECT_REFUSED(dist::Categorical(zeros({2, 0})), ShapeError, "Categorical", "(2, 0)");
  EXPECT_REFUSED(dist::MultivariateNormal(two, {.scale_tril = eye(3)}), ShapeError,
                 "MultivariateNormal", "(2,)", "(3, 3)");
  EXPECT_REFUSED(dist::Independent(pair, 2), ValueError, "Independent", "2", "(2,)");

  EXPECT_REFUSED(pair.log_prob(three), ShapeError, "Normal.log_prob", "(3,)");
  EXPECT_REFUSED(pair.cdf(leaf({1}, float64)), DtypeError, "Normal.cdf", "float64");
  EXPECT_REFUSED(pair.sample(-1), ShapeError, "Normal.sample", "-1");
  EXPECT_REFUSED(dist::Dirichlet(two).log_prob(three), ShapeError, "Dirichlet.log_prob", "(3,)");
  EXPECT_REFUSED(dist::Independent(dist::Normal(zeros({1}), 1), 1).log_prob(three), ShapeError,
                 "Independent.log_prob", "(3,)");
  EXPECT_REFUSED(kl_divergence(pair, dist::Normal(three, 1)), ShapeError, "kl_divergence", "(3,)");
  EXPECT_REFUSED(kl_divergence(dist::Dirichlet(two), dist::Dirichlet(three)), ShapeError,
                 "kl_divergence", "event");
  EXPECT_REFUSED(kl_divergence(dist::Categorical(two), dist::Categorical(leaf({1}))), ShapeError,
                 "kl_divergence", "classes");
  for (const int label : {-1, 3}) {  // hard case 10
    EXPECT_REFUSED(dist::Categorical(three).log_prob(array(label)).item(), IndexError,
                   "Categorical.log_prob", std::to_string(label));
  }
  EXPECT_TRUE(holds(dist::Categorical(three).prob(constant({1, 1.5})), {0.3, 0}, 1e-6));
}

}  // namespace
}  // namespace catena::test
