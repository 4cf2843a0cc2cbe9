#include <cmath>

#include "catena/catena.h"
#include "support/functions.h"
#include "support/work.h"

namespace catena::test {
namespace {

const NStepOptions kWithBiases{.initial_bias = initializers::Normal(0.5)};

Variable random_leaf(const Shape& shape) { return variable(uniform(shape, -1, 1)); }

Array sines(const Shape& shape, double phase) {
  return sin(Variable(arange(phase, phase + static_cast<double>(shape.elements()), 1, float32)))
      .array()
      .reshape(shape);
}

/// The outputs, and their gradients for the inputs and the link's parameters.
Variables and_their_gradients(Variables outputs, Variables inputs, const Link& link) {
  for (const Parameter& param : link.params()) inputs.push_back(param);
  for (const Variable& gradient : weighted_gradients(outputs, inputs, false)) {
    outputs.push_back(gradient);
  }
  return outputs;
}

void expect_all_match(const Variables& got, const Variables& want, double error) {
  ASSERT_EQ(got.size(), want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    EXPECT_TRUE(matches(got[i], want[i], error, error)) << "result " << i;
  }
}

TEST(NStep, GivesPyTorchsValuesOnAPaddedArrayAndNeverReadsThePadding) {
  const NStepBiLSTM lstm(2, 2, 1);
  const NStepBiGRU gru(2, 2, 1);
  for (const NStepBase* link : std::array<const NStepBase*, 2>{&lstm, &gru}) {
    for (int i = 0; i < link->size(); ++i) {
      const NStepLayer& layer = (*link)[i];
      for (int j = 0; j < std::ssize(layer.params()) / 2; ++j) {
        layer.w(j).array().assign(sines(layer.w(j).shape(), i + j));
        layer.b(j).array().fill(0.1 * j);
      }
    }
  }
  const Variable x = variable(sines({3, 2, 2}, 0));
  x.array()[{2, 0}].fill(kNan);
  const NStepCallOptions padded{.lengths = {2, 3}};
  const Variable y = lstm({}, {}, x, padded).ys;
  EXPECT_TRUE(holds(y,
                    {0.1579949, 0.3357290, 0.0427020, 0.3136106, 0.3470406, 0.2395506, 0.1472482,
                     0.2795081, 0, 0, 0.3199199, 0.2164152},
                    0, 1e-6));
  EXPECT_TRUE(holds(gru({}, x, padded).ys,
                    {0.1004192, 0.2966126, 0.0656839, 0.2942543, 0.1922710, 0.2298805, 0.1335339,
                     0.2560816, 0, 0, 0.1833855, 0.2031309},
                    0, 1e-6));
  EXPECT_TRUE(holds(grad(y, x)[{2, 0}], {0, 0}));
  EXPECT_TRUE(std::isfinite(sum(grad(y, lstm[0].w(0))).item()));
}

TEST(NStep, TreatsEachSequenceAsIfItWereAlone) {
  const NStepBiLSTM lstm(2, 3, 2, 0, kWithBiases);
  const Variables xs{random_leaf({1, 3}), random_leaf({0, 3}), random_leaf({4, 3})};
  const Variables states = separate(random_leaf({2, 4, 3, 2}));
  const auto [h, c, ys] = lstm(states[0], states[1], xs);
  for (int i = 0; i < 3; ++i) {
    const auto own = [i](const Variable& state) { return state[{slice(), slice(i, i + 1)}]; };
    const auto alone = lstm(own(states[0]), own(states[1]), expand_dims(xs[i], 1));
    expect_all_match({own(h), own(c), expand_dims(ys[i], 1)}, {alone.h, alone.c, alone.ys}, 1e-6);
  }
  EXPECT_TRUE(is_like(lstm(zeros({5, 0, 3})).ys, {5, 0, 4}, float32));
}

TEST(NStep, TheFastPathAgreesWithTheComposedFormWhereItPacksTheWeights) {
  const ThreadCount threads(3);
  for (const Dtype dtype : {float32, float64}) {
    const auto in_dtype = using_config(&Config::dtype, dtype);
    const NStepBiLSTM lstm(1, 2, dtype == float32 ? 200 : 91, 0, kWithBiases);
    const NStepGRU gru(1, 2, 105, 0, kWithBiases);
    const Variable x = random_leaf({4, 7, 2});
    const Variable hx = random_leaf({1, 7, 105});
    const auto results = [&](bool fast_paths) {
      const auto mode = using_config(&Config::fast_paths, fast_paths);
      const NStepCallOptions padded{.lengths = {4, 1, 4, 3, 4, 4, 3}};
      const auto [h, c, ys] = lstm({}, {}, x, padded);
      const auto gated = gru(hx, x, padded);
      return std::array{and_their_gradients({h, c, ys}, {x}, lstm),
                        and_their_gradients({gated.h, gated.ys}, {x, hx}, gru)};
    };
    const auto [fast, composed] = std::pair(results(true), results(false));
    for (const int link : {0, 1})
      expect_all_match(fast[link], composed[link], 512 * spacing(dtype));
  }
}

TEST(NStep, AStepCostsTwoLaunchesEachWay) {
  const NStepLSTM lstm(1, 2, 3);
  const auto launches = [&](std::int64_t steps) {
    const Variable x = random_leaf({steps, 2, 2});
    WorkCounter counter;
    sum(lstm(x).ys).backward();
    lstm.cleargrads();
    return counter.launches;
  };
  EXPECT_EQ(launches(30) - launches(20), 40);
}

TEST(NStep, HasHigherOrdersThroughAStateThatDependsOnTheWeights) {
  const auto twice = [](const Variables& in) {
    const std::vector<Variables> ws{separate(in[1])};
    const std::vector<Variables> bs{Variables(6, in[2])};
    return n_step_gru(1, 0, n_step_gru(1, 0, {}, ws, bs, separate(in[0])).h, ws, bs,
                      separate(in[0]))
        .h;
  };
  EXPECT_TRUE(is_differentiable(twice, {spread({3, 1, 1}), spread({6, 1, 1}), spread({1})}, 2));
}

TEST(NStep, DropsOutOnlyBetweenLayersAndInTrainingMode) {
  const Variable x = random_leaf({3, 4, 2});
  NStepRNNTanh rnn(2, 2, 5, 0.5);
  const Variable dropped = rnn(x).h;
  const Variable tested = [&] {
    const auto testing = using_config(&Config::train, false);
    return rnn(x).h;
  }();
  rnn.dropout = 0;
  EXPECT_TRUE(matches(rnn(x).h, tested));
  EXPECT_TRUE(matches(dropped[0], tested[0]));
  EXPECT_FALSE(matches(dropped[1], tested[1]));
}

TEST(NStep, RunsInMixedPrecision) {
  const NStepBiLSTM lstm(2, 2, 3, 0, kWithBiases);
  const NStepGRU gru(1, 6, 2, 0, kWithBiases);
  const Variable x = random_leaf({3, 2, 2});
  const auto results = [&] { return and_their_gradients({gru(lstm(x).ys).ys}, {x}, lstm); };
  const Variables want = results();
  const auto mixed = mixed_precision(float16);
  expect_all_match(results(), want, 2e-2);
}

TEST(NStep, RefusesWhatDoesNotFit) {
  const NStepLSTM lstm(1, 2, 3);
  const Array x = zeros({4, 5, 2});
  EXPECT_REFUSED(lstm(x[0]), ShapeError, "NStepLSTM", "(5, 2)");
  EXPECT_REFUSED(lstm(zeros({4, 5, 7})), ShapeError, "NStepLSTM", "7 features");
  EXPECT_REFUSED(lstm(x.astype(float64)), DtypeError, "NStepLSTM");
  EXPECT_REFUSED(lstm({}, zeros({1, 6, 3}), x), ShapeError, "NStepLSTM", "cx", "(1, 5, 3)");
  EXPECT_REFUSED(lstm({}, {}, x, {.lengths = {1}}), ShapeError, "NStepLSTM", "1 lengths");
  EXPECT_REFUSED(lstm({}, {}, x, {.lengths = {1, 1, 1, 1, 5}}), ValueError, "NStepLSTM", "5");
  EXPECT_REFUSED(lstm({}, {}, Variables()), ValueError, "NStepLSTM", "empty");
  EXPECT_REFUSED(lstm({}, {}, {x[0], zeros({1, 3})}), ShapeError, "NStepLSTM", "(1, 3)");
  EXPECT_REFUSED(lstm[0].w(8), IndexError);
  EXPECT_REFUSED(NStepGRU(0, 2, 3), ValueError, "NStepGRU", "n_layers");
  EXPECT_REFUSED(NStepGRU(1, 2, 3, 1), ValueError, "NStepGRU", "dropout");

  const std::vector<Variables> ws{Variables(2, zeros({2, 2}))};
  const std::vector<Variables> bs{Variables(2, zeros({2}))};
  const Variables growing{zeros({1, 2}), zeros({2, 2})};
  EXPECT_REFUSED(n_step_rnn(1, 0, {}, ws, bs, growing), ShapeError, "n_step_rnn", "grows");
  EXPECT_REFUSED(n_step_birnn(1, 0, {}, ws, bs, {x[0]}), ValueError, "n_step_birnn", "two");
  EXPECT_REFUSED(n_step_gru(1, 0, {}, ws, bs, {x[0]}), ValueError, "n_step_gru", "6");
  EXPECT_REFUSED(slstm(x[0], x[0], x[0], x[0]), ShapeError, "slstm", "4 columns");
  EXPECT_REFUSED(tree_lstm({x[0]}, zeros({1, 8})), ShapeError, "tree_lstm", "(1, 8)");
}

TEST(RecurrentLinks, KeepTheirLimitsUnderHugeInputs) {
  const NStepLSTM lstm(1, 1, 1, 0, {.initialW = 1});
  const Variable x = leaf({3, 1, 1}, {1e30, 1e30, -1e30});
  const auto [h, c, ys] = lstm(x);
  EXPECT_TRUE(holds(ys, {std::tanh(1), std::tanh(2), 0}, 1e-6));
  EXPECT_TRUE(has_gradient(ys, x, {0, 0, 0}));
}

struct EveryRecurrentLink : Link {
  GRU& gru = add("gru", GRU(3));
  StatefulMGU& mgu = add("mgu", StatefulMGU(3, 3));
  StatefulPeepholeLSTM& peephole = add("peephole", StatefulPeepholeLSTM(3));
  StatefulZoneoutLSTM& zoneout = add("zoneout", StatefulZoneoutLSTM(3, 3));
  NStepBiLSTM& stack = add("stack", NStepBiLSTM(2, 2, 92, 0.25));
  SGD sgd{*this, {.lr = 0.1}};

  Variable step(const Variable& x) {
    const Variable h = stack({}, {}, x, {.lengths = {2, 3}}).h[-1];
    Variable loss = sgd.minimize(sum(zoneout(peephole(mgu(gru(h))))));
    for (const Variable& state : {gru.state(), mgu.state()}) state.unchain_backward();
    for (const auto& [c, y] : {peephole.state(), zoneout.state()}) {
      c.unchain_backward();
      y.unchain_backward();
    }
    return loss;
  }
};

TEST(RecurrentLinks, CarryTheirStatesUnderStaticGraph) {
  const Variable x = uniform({3, 2, 2}, -1, 1);
  const auto losses = [&](bool is_static) {
    seed(3);
    EveryRecurrentLink net;
    net.step(x);
    const auto planned = static_graph([&](const Variable& input) { return net.step(input); });
    Variables all;
    while (all.size() < 3) all.push_back(is_static ? planned(x) : net.step(x));
    return all;
  };
  expect_all_match(losses(true), losses(false), 1e-4);
}

TEST(RecurrentLinks, RefuseAnotherBatchUntilTheirStateIsReset) {
  const auto check = [](auto link, std::string_view name) {
    link(ones({1, 2}));
    EXPECT_REFUSED(link(ones({4, 2})), ShapeError, name, "new state");
    link.reset_state();
    EXPECT_TRUE(is_like(link(ones({4, 2})), {4, 3}, float32));
  };
  check(GRU(2, 3), "GRU");
  check(StatefulMGU(2, 3), "StatefulMGU");
  check(StatefulPeepholeLSTM(2, 3), "StatefulPeepholeLSTM");
}

TEST(RecurrentLinks, ZoneoutKeepsTheOldStateAtItsRatios) {
  seed(1);
  StatefulZoneoutLSTM lstm(2, 100, {.c_ratio = 0.25, .h_ratio = 0.75});
  lstm(uniform({100, 2}, 1, 2));
  const auto share_kept = [](const Variable& state) {
    return mean((state.array() == 0).astype(float32)).item();
  };
  EXPECT_NEAR(share_kept(lstm.state().c), 0.25, 0.02);
  EXPECT_NEAR(share_kept(lstm.state().h), 0.75, 0.02);
  EXPECT_REFUSED(StatefulZoneoutLSTM(2, {.c_ratio = 2}), ValueError, "StatefulZoneoutLSTM");
}

TEST(RecurrentLinks, TreesTakeWhatIsAbsentForZeros) {
  const auto check = [](const auto& tree) {
    tree.W_x.b.array().fill(0.5);
    const Variable v = random_leaf({2, 3});
    const Variable none = zeros({2, 3});
    const auto same = [](const LSTMState& got, const LSTMState& want) {
      expect_all_match({got.c, got.h}, {want.c, want.h}, 1e-6);
    };
    same(tree({}, v), tree({{none, none}, {none, none}}, v));
    same(tree({{v, {}}, {{}, v}}, {}), tree({{v, none}, {none, v}}, none));
    EXPECT_REFUSED(tree({}, {}), ValueError);
    EXPECT_REFUSED(tree({{v, v}, {v, v[slice(1)]}}, v), ShapeError);
  };
  check(ChildSumTreeLSTM(3, 3));
  check(NaryTreeLSTM(3, 3));
  EXPECT_REFUSED(NaryTreeLSTM(3, 3)({LSTMState()}, zeros({1, 3})), ValueError, "NaryTreeLSTM", "2");
}

}  // namespace
}  // namespace catena::test
