// What must hold for each update rule and each hook.

#include <cmath>
#include <memory>

#include "catena/catena.h"
#include "support/functions.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

struct RuleEntry {
  const char* name;
  std::unique_ptr<Optimizer> (*make)(const Link&);
  OptimizerHook hook = WeightDecay(0.01);
};

void PrintTo(const RuleEntry& entry, std::ostream* out) { *out << entry.name; }

template <class Rule>
std::unique_ptr<Optimizer> made_for(const Link& link) {
  return std::make_unique<Rule>(link);
}

/// A matrix, a parameter without axes and an empty one.
struct OddShapes : Link {
  explicit OddShapes(Dtype dtype = float32)
      : matrix(add("matrix", Parameter(constant({2, 2}, {1, -2, 0, 3}, dtype).T()))),
        scalar(add("scalar", Parameter(0.5, {}, dtype))) {
    add("empty", Parameter(0, {0, 3}, dtype));
  }

  Variable loss(const Variable& x) const { return sum(square(matrix * x - scalar)); }

  Parameter& matrix;
  Parameter& scalar;
};

class EveryRule : public ScratchTest, public testing::WithParamInterface<RuleEntry> {
 protected:
  static std::unique_ptr<Optimizer> hooked(const Link& link) {
    auto optimizer = GetParam().make(link);
    optimizer->add_hook(GetParam().hook);
    return optimizer;
  }
};

// Each hook rides with some rule.
INSTANTIATE_TEST_SUITE_P(Of, EveryRule,
                         testing::ValuesIn(std::vector<RuleEntry>{
                             {"AMSBound", made_for<AMSBound>},
                             {"AMSGrad", made_for<AMSGrad>},
                             {"AdaBound", made_for<AdaBound>},
                             {"AdaDelta", made_for<AdaDelta>},
                             {"AdaGrad", made_for<AdaGrad>},
                             {"Adam", made_for<Adam>},
                             {"AdamW", made_for<AdamW>},
                             {"CorrectedMomentumSGD", made_for<CorrectedMomentumSGD>, Lasso(0.1)},
                             {"MSVAG", made_for<MSVAG>},
                             {"MomentumSGD", made_for<MomentumSGD>,
                              GradientLARS({.weight_decay = 0.1})},
                             {"NesterovAG", made_for<NesterovAG>, GradientHardClipping(-1, 2)},
                             {"RMSprop", made_for<RMSprop>, GradientClipping(1)},
                             {"RMSpropGraves", made_for<RMSpropGraves>},
                             {"SGD", made_for<SGD>, GradientNoise(1)},
                             {"SMORMS3", made_for<SMORMS3>}}),
                         testing::PrintToStringParamName());

TEST_P(EveryRule, ReplaysAsItRunsAndFollowsInFloat16) {
  const auto trained = [](Dtype dtype, bool is_static) {
    seed(3);
    const OddShapes link(dtype);
    const auto optimizer = hooked(link);
    optimizer->use_fp32_update();
    const auto step = [&](const Variable& x) { return optimizer->minimize(link.loss(x)); };
    const auto replayed = static_graph(step);
    for (int t = 0; t < 8; ++t) {
      const Variable x = constant({1, t % 3 - 0.5}, dtype);
      is_static ? replayed(x) : step(x);
    }
    EXPECT_LE(replayed.statistics().recordings, 2);
    return Variable(link.matrix.array().astype(float32));
  };
  const Variable eager = trained(float32, false);
  EXPECT_TRUE(matches(trained(float32, true), eager, 1e-5, 1e-6));
  EXPECT_TRUE(matches(trained(float16, false), eager, 3e-3, 1e-3));
}

TEST_P(EveryRule, ResumesFromAFileBitForBit) {
  for (const Dtype dtype : {float32, float16}) {
    const auto prepared = [](const Link& link) {
      auto optimizer = hooked(link);
      optimizer->use_fp32_update();
      optimizer->loss_scaling({.scale = 2, .interval = 2});
      return optimizer;
    };
    const auto train = [&](const OddShapes& link, Optimizer& optimizer) {
      seed(4);
      for (int t = 0; t < 3; ++t) optimizer.minimize(link.loss(constant({1, t - 0.5}, dtype)));
    };
    const OddShapes first(dtype);
    const auto unbroken = prepared(first);
    train(first, *unbroken);
    unbroken->new_epoch();
    save(path(), *unbroken);
    OddShapes second(dtype);
    second.copy_params(first);
    const auto resumed = prepared(second);
    load(path(), *resumed);
    train(first, *unbroken);
    train(second, *resumed);
    EXPECT_TRUE(same_bits(second.matrix, first.matrix));
    EXPECT_TRUE(same_bits(second.scalar, first.scalar));
    EXPECT_TRUE(same_bits(resumed->loss_scale(), unbroken->loss_scale()));
    EXPECT_EQ(resumed->t(), 6);
    EXPECT_EQ(resumed->epoch(), 1);
  }
}

TEST_P(EveryRule, MakesNoNaNOfFiniteGradientsAndHidesNone) {
  Link link;
  const Parameter p = link.add("p", Parameter(1, {8}));
  const auto optimizer = GetParam().make(link);
  const Array grad = constant({0, 1e-30, 3001, 2e19, -1e30, kInf, kNan, 1});
  p.set_grad(grad.copy());
  for (int t = 0; t < 400; ++t) optimizer->update();
  const Values values = p.array().to_vector<double>();
  EXPECT_EQ(values[0], 1);
  for (const int at : {1, 2, 3, 4, 7}) EXPECT_TRUE(std::isfinite(values[at])) << at;
  for (const int at : {5, 6}) EXPECT_FALSE(std::isfinite(values[at])) << at;
  EXPECT_LT(values[2], 1);
  EXPECT_TRUE(same_bits(p.grad(), grad));
}

TEST_P(EveryRule, AnOverflowAtTheFirstUpdateLeavesAFreshState) {
  const OddShapes link;
  const auto optimizer = hooked(link);
  optimizer->loss_scaling();
  optimizer->minimize(link.loss(constant({kInf, 1})));
  EXPECT_TRUE(holds(link.matrix, {1, 0, -2, 3}));
  for (const std::string name : {"v", "g", "mem"}) {
    const Array state = optimizer->state(link.scalar, name);
    EXPECT_TRUE(!state.defined() || state.item() == (name == "mem" ? 1 : 0)) << name;
  }
}

TEST(Rules, MSVAGsFirstStepIsExact) {
  const ParameterLink p(zeros({200}));
  const Array grad = linspace(-3, 3, 200);
  MSVAG(p, {.lr = 1}).minimize(sum(p() * grad));
  EXPECT_TRUE(matches(p.W, Variable(-grad), 1e-6));
}

using OptimizerFile = ScratchTest;

TEST_F(OptimizerFile, HasChainersKeysAndARefusedOneChangesNothing) {
  const Linear link(2, 1);
  link.b.disable_update();
  Adam adam(link);
  adam.minimize(sum(link(ones({1, 2}))));
  save(path(), adam);
  std::string keys;
  for (const auto& [key, value] : load_npz(path())) keys += key + " ";
  EXPECT_EQ(keys, "W/m W/t W/v b/t epoch t ");

  RMSprop other_rule(link);
  EXPECT_REFUSED(load(path(), other_rule), FileError, "load", "W/ms");
  Adam other_shape(Linear(3, 1));
  EXPECT_REFUSED(load(path(), other_shape), FileError, "load", "(1, 3)");
  Adam no_shape(Linear(1));
  EXPECT_REFUSED(load(path(), no_shape), FileError, "load", "link first");
  EXPECT_EQ(other_rule.t() + other_shape.t() + no_shape.t(), 0);
}

TEST_F(OptimizerFile, ALoadReachesAPlan) {
  OddShapes link;
  Adam adam(link);
  const auto step = static_graph([&](const Variable& x) { return adam.minimize(link.loss(x)); });
  const auto trained = [&] {
    for (int t = 0; t < 4; ++t) step(constant({1, t - 2.0}));
    return Variable(link.matrix.array().copy());
  };
  trained();
  save(path("adam"), adam);
  save(path("link"), link);
  const Variable once = trained();
  load(path("adam"), adam);
  load(path("link"), link);
  EXPECT_TRUE(matches(trained(), once, 1e-6));
}

/// The gradient after a hook, which must leave the old one as it was.
template <class Hook>
Array after_hook(const Hook& hook, const Values& value, const Values& grad, Dtype dtype = float32) {
  const Parameters params{Parameter(constant(value, dtype))};
  const Array shared = constant(grad, dtype);
  params[0].set_grad(shared);
  hook(params);
  EXPECT_TRUE(same_bits(shared, constant(grad, dtype)));
  return params[0].grad();
}

TEST(Hooks, AreRightAtTheEdges) {
  EXPECT_TRUE(holds(after_hook(Lasso(2), {0, -1e-30, kInf, kNan}, {1, 1, 1, 1}), {1, -1, 3, kNan}));
  EXPECT_TRUE(holds(after_hook(GradientHardClipping(-1, 2), {0, 0, 0}, {kInf, -kInf, kNan}),
                    {2, -1, kNan}));
  EXPECT_REFUSED(GradientHardClipping(1, 0), ValueError, "GradientHardClipping");
  for (const auto& [dtype, scale] : {std::pair(float16, 1e4), {float32, 1e37}, {float64, 1e300}}) {
    const Values large{3 * scale, -4 * scale};
    const double rtol = 4 * spacing(dtype) + 1e-9;
    EXPECT_TRUE(holds(after_hook(GradientLARS(), {0, 5}, large, dtype), {3, -4}, rtol));
    EXPECT_TRUE(holds(after_hook(GradientLARS(), large, {0, 5}, dtype), {0, 5 * scale}, rtol));
  }
  EXPECT_TRUE(holds(after_hook(GradientLARS({.eps = 0}), {1}, {0}), {0}));
  EXPECT_TRUE(holds(after_hook(GradientLARS(), {0}, {7}), {7}));
}

TEST(Hooks, NoiseFadesAsUpdatesPassAndAHookCanGo) {
  seed(1);
  Link link;
  const Parameter p = link.add("p", Parameter(0, {4000}));
  SGD sgd(link);
  const OptimizerHookId noise = sgd.add_hook(GradientNoise(3));
  for (int t = 0; t < 4; ++t) {
    p.cleargrad();
    sgd.update();
    EXPECT_TRUE(holds(mean(square(p.grad())), {3 / std::pow(1 + t, 0.55)}, 0.08)) << t;
  }
  sgd.remove_hook(noise);
  p.cleargrad();
  sgd.update();
  EXPECT_FALSE(p.grad().defined());
  EXPECT_REFUSED(sgd.remove_hook(noise), ValueError, "remove_hook");
}

}  // namespace
}  // namespace catena::test
