#include "catena/catena.h"
#include "support/functions.h"

namespace catena::test {
namespace {

struct NoisyBlock : Link {
  Variable operator()(const Variable& x) const {
    return dropout(tanh(norm(linear(dropout(x)), {.finetune = finetune})));
  }

  Linear& linear = add("linear", Linear(6));
  BatchNormalization& norm = add("norm", BatchNormalization());
  bool finetune = false;
};

TEST(Forget, TrainsAsThePlainCallDoes) {
  const auto trained = [](bool forgets, bool is_static, bool finetune) {
    seed(5);
    NoisyBlock block;
    block.finetune = finetune;
    SGD sgd(block, {.lr = 0.1});
    const auto twice = [&](const Variable& x) {
      return block(forgets ? forget(std::ref(block), x) : block(x));
    };
    const auto step = [&](const Variable& x) {
      const Variable loss = sum(square(forgets ? forget(twice, x) : twice(x)));
      // The second run must keep the settings of the first.
      const auto testing = using_config(&Config::train, false);
      return sgd.minimize(loss);
    };
    const auto replayed = static_graph(step);
    for (int t = 0; t < 4; ++t) is_static ? replayed(normal({5, 6})) : step(normal({5, 6}));
    return concat({block.linear.W.reshape({-1}), block.norm.gamma, block.norm.avg_var}, 0);
  };
  for (const bool finetune : {false, true}) {
    EXPECT_TRUE(matches(trained(true, false, finetune), trained(false, false, finetune), 0, 1e-4));
  }
  EXPECT_TRUE(matches(trained(true, true, false), trained(false, true, false), 0, 1e-4));
}

TEST(Forget, CountsEachPathOnceAtEveryOrder) {
  const auto function = [](const Variables& x) {
    // An argument comes twice, and another depends on a variable that is captured too.
    const Variable inner = sin(x[0]) * x[1];
    return forget(
        [w = x[0], inner](const Variable& a, const Variable& b, const Variable& c) {
          return Variables{tanh(a * w) * b * inner * c, w, Variable(ones({2}, float64))};
        },
        x[1], x[1], inner);
  };
  EXPECT_TRUE(is_differentiable(function,
                                {constant({0.3, -1}, float64), constant({0.7, 0.2}, float64)}, 3));
}

TEST(Forget, RenormalizesAsItsFirstRunDid) {
  const auto gradient = [](bool forgets) {
    const BatchRenormalization norm(1, {.rmax = 3, .dmax = 5});
    const auto call = [&](const Variable& x) { return exp(norm(x)); };
    const Variable x = leaf({3, 1}, {0.5, 1, 3});
    return grad(forgets ? forget(call, x) : call(x), x);
  };
  EXPECT_TRUE(matches(gradient(true), gradient(false), 1e-5));
}

TEST(Forget, SavesMemory) {
  const auto statistics = [](bool forgets) {
    const Linear layer(16, 16);
    const auto segment = [&](Variable h) {
      for (int depth = 0; depth < 6; ++depth) h = tanh(layer(h));
      return h;
    };
    SGD sgd(layer);
    const auto step = static_graph([&](const Variable& x) {
      Variable h = x;
      for (int part = 0; part < 6; ++part) h = forgets ? forget(segment, h) : segment(h);
      return sgd.minimize(sum(h));
    });
    step(ones({256, 16}));
    return step.statistics();
  };
  const StaticGraphStatistics plain = statistics(false);
  const StaticGraphStatistics forgetful = statistics(true);
  EXPECT_LT(forgetful.eager_bytes, plain.eager_bytes / 2);
  EXPECT_LT(forgetful.arena_bytes, plain.eager_bytes / 2);
}

TEST(Forget, RefusesASecondRunThatWouldDiffer) {
  Variable w = leaf({2});
  const auto scaled = [&](const Variable& x) { return w * x; };
  Variable y = forget(scaled, ones({1}));
  w.array().fill(7);
  EXPECT_REFUSED(y.backward(), GraphError, "forget", "changed in place");
  y = forget(scaled, ones({1}));
  w.set_array(ones({1}));
  EXPECT_REFUSED(y.backward(), GraphError, "forget", "another array");
  const Variable old = w;
  y = forget(scaled, ones({1}));
  w = leaf({3});
  EXPECT_REFUSED(y.backward(), GraphError, "forget", "other variables");
  y = forget([](const Variable& x) { return config().in_recomputing ? -x : dropout(x); }, w);
  EXPECT_REFUSED(y.backward(), GraphError, "forget", "random numbers");
  LSTM lstm(2);
  EXPECT_REFUSED(forget(std::ref(lstm), ones({1, 2})), GraphError, "forget", "state");
  EXPECT_FALSE(forget(tanh, ones({1})).requires_grad());
}

}  // namespace
}  // namespace catena::test
