// What must go on changing under replay.

#include "static_graph/models.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

/// Trains for six steps, with a change before the fourth.
template <class Rule>
Verdict follows(const std::function<void(Sequential&, Rule&)>& change) {
  return agrees_with_eager([&](Mode mode) {
    std::array<Batch, 6> batches;
    for (Batch& batch : batches) batch = some_batch();
    Sequential model = lazy_classifier();
    Rule optimizer(model);
    const auto step = mode([&](const Variable& x, const Variable& labels) {
      return optimizer.minimize(softmax_cross_entropy(model(x), labels));
    });
    Arrays seen;
    for (const Batch& batch : batches) {
      if (optimizer.t() == 3) change(model, optimizer);
      seen.push_back(step(batch.x, batch.labels).array());
      for (const Array& array : state_of(model)) seen.push_back(array);
    }
    EXPECT_EQ(optimizer.t(), 6);
    return seen;
  });
}

TEST(Training, FollowsEachOptimizersSettings) {
  EXPECT_TRUE(follows<SGD>([](auto&, SGD& sgd) { sgd.hyperparam().lr = 0.5; }));
  EXPECT_TRUE(follows<MomentumSGD>([](auto&, MomentumSGD& sgd) { sgd.hyperparam() = {0.3, 0.5}; }));
  EXPECT_TRUE(
      follows<RMSprop>([](auto&, RMSprop& rule) { rule.hyperparam().eps_inside_sqrt = true; }));
  EXPECT_TRUE(
      follows<Adam>([](auto&, Adam& adam) { adam.hyperparam() = {.alpha = 0.1, .beta1 = 0.5}; }));
  EXPECT_TRUE(follows<Adam>(
      [](auto&, Adam& adam) { adam.hyperparam() = {.alpha = 0.1, .amsgrad = true}; }));
  EXPECT_TRUE(follows<SGD>([](Sequential& model, SGD& sgd) {
    sgd.adjust_hyperparam(model.params()[0], [](SGDOptions& own) { own.lr = 1; });
  }));
}

TEST(Training, FollowsChangesToTheOptimizer) {
  EXPECT_TRUE(follows<SGD>([](auto&, SGD& sgd) { sgd.add_hook(WeightDecay(5)); }));
  EXPECT_TRUE(follows<SGD>([](auto&, SGD& sgd) { sgd.add_hook(GradientClipping(0.01)); }));
  EXPECT_TRUE(
      follows<Adam>([](auto&, Adam& adam) { adam.loss_scaling({.scale = 4, .interval = 2}); }));
  EXPECT_TRUE(follows<Adam>([](Sequential& model, auto&) { model.params()[0].disable_update(); }));
  EXPECT_TRUE(follows<Adam>([](auto&, Adam& adam) {
    Adam moved = std::move(adam);
    adam = std::move(moved);
  }));
}

TEST(Training, FollowsAValueThatIsRebound) {
  Arrays old;
  EXPECT_TRUE(follows<Adam>([&](Sequential& model, auto&) {
    Parameter first = model.params()[0];
    first.set_array(old.emplace_back(first.array()) * 2);
  }));
  EXPECT_TRUE(follows<Adam>([&](Sequential& model, auto&) {
    Array& mean = *model.namedpersistents()[1].value;
    mean = old.emplace_back(mean) + 1;
  }));
}

using Snapshots = ScratchTest;

TEST_F(Snapshots, TakeEffectWhenLoadedOrShared) {
  const auto take_from_another = [&](bool shares) {
    return [this, shares](Sequential& model, Adam& /*adam*/) {
      const Sequential other = lazy_classifier();
      other(some_batch().x);
      save(path(), other);
      shares ? model.share_params(other) : load(path(), model);
    };
  };
  EXPECT_TRUE(follows<Adam>(take_from_another(false)));
  EXPECT_TRUE(follows<Adam>(take_from_another(true)));
}

TEST(Training, AScheduleNeedsNoNewPlanAndIsChecked) {
  const Linear layer(1, 1, {.bias = false, .initialW = 0});
  SGD sgd(layer);
  const auto step = static_graph([&] { sgd.minimize(sum(layer.W)); });
  for (const double rate : {1, 2, 4, 8}) {
    sgd.hyperparam().lr = rate;
    step();
  }
  sgd.hyperparam().lr = NAN;
  EXPECT_REFUSED(step(), ValueError, "SGD", "lr");
  EXPECT_TRUE(holds(layer.W, {-15}));
  EXPECT_EQ(sgd.t(), 4);
  EXPECT_EQ(step.statistics().recordings, 1);
}

/// Written in array routines, with a rate that the host works out from `t`.
class WarmUp : public GradientMethod<SGDOptions> {
 public:
  explicit WarmUp(const Link& link) : GradientMethod(link, {}) {}

 private:
  void update_rule(const SGDOptions& options, const ParameterUpdate& step) const override {
    step.state("sum") += step.grad();
    step.value() -= (step.t() < 3 ? step.grad() : step.state("sum")) *
                    (options.lr * static_cast<double>(step.t()));
  }
};

TEST(Training, FollowsAUsersRule) {
  EXPECT_TRUE(follows<WarmUp>([](auto&, WarmUp& rule) { rule.hyperparam().lr = 0.03; }));
}

TEST(Training, FollowsSettingsThatTheStepItselfReadsOrSets) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const Linear layer(2, 2);
    SGD sgd(layer);
    sgd.add_hook(
        [&](std::span<const Parameter> params) { params[0].array() *= 1 - sgd.hyperparam().lr; });
    const auto reads = mode([&] { sgd.minimize(sum(square(layer.W))); });
    const auto sets = mode([&](double rate) {
      sgd.hyperparam().lr = rate;
      sgd.minimize(sum(square(layer.W)));
    });
    for (const double rate : {0.1, 0.001, 0.1}) sets(rate);
    for (const double rate : {0.2, 0.05}) {
      sgd.hyperparam().lr = rate;
      reads();
    }
    return state_of(layer);
  }));
}

TEST(Training, FollowsALinkThatGrows) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    Sequential model{Linear(4, 4)};
    const auto step = mode([&](const Variable& x) {
      model.cleargrads();
      sum(model(x)).backward();
    });
    Arrays seen;
    for (int call = 0; call < 5; ++call) {
      if (call == 1) model.append(Sequential::Layer(tanh));
      if (call == 2) model.append(Linear(4, 2));
      step(some_batch().x);
      for (const Array& array : state_of(model)) seen.push_back(array);
    }
    return seen;
  }));
}

TEST(Training, TakesAModelThatTheStepMakesAndTrains) {
  const Linear outer(4, 1);
  const auto reptile = [&](const Variable& x) {
    Linear inner(4, 1);
    inner.copy_params(outer);
    const Parameter shift(0, {1});
    inner.add("shift", shift);
    SGD sgd(inner, {.lr = 0.1});
    for (int twice = 0; twice < 2; ++twice) sgd.minimize(mean(square(inner(x) + shift - 1)));
    return inner.W.array() + shift.array();
  };
  const auto step = static_graph(reptile, {.verify = true});
  for (int call = 0; call < 2; ++call) {
    const Array x = some_batch().x;
    EXPECT_TRUE(matches(step(x), reptile(x), 1e-5, 1e-5));
  }
}

TEST(Training, TakesGradientsThatTheStepSetsItself) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const Linear layer(2, 2);
    const Array captured = uniform({2});
    Adam adam(layer);
    const auto step = mode([&](const Array& slopes) {
      layer.W.set_grad((slopes * 2)[slice(1)]);
      layer.b.set_grad(captured);
      adam.update();
    });
    for (int call = 0; call < 3; ++call) step(normal({3, 2}));
    return state_of(layer);
  }));
}

TEST(Training, SwitchesToTestModeAndFinetunes) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const BatchNormalization norm(4);
    const auto step =
        mode([&](const Variable& x, bool finetune) { return dropout(norm(x, {finetune}), 0.5); });
    Arrays seen;
    for (int call = 0; call < 9; ++call) {
      const auto scope = using_config(&Config::train, call % 3 != 2);
      seen.push_back(step(some_batch().x, call > 3).array());
      for (const Array& array : state_of(norm)) seen.push_back(array);
    }
    return seen;
  }));
}

TEST(Training, DrawsTheNumbersThatEagerCodeWould) {
  const auto story = [](Mode mode) {
    const auto step = mode([] { return Arrays{uniform({5}), normal({3}), randint({2}, 0, 100)}; });
    Arrays seen;
    for (int call = 0; call < 4; ++call) {
      if (call == 2) seed(9);
      for (const Array& array : step()) seen.push_back(array);
      seen.push_back(uniform({1}));
    }
    return seen;
  };
  EXPECT_TRUE(agrees_with_eager(story, 0));
}

TEST(Training, AccumulatesGradientsOverCallsAndLeavesKeptOnesAlone) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const Linear layer(4, 3);
    Adam adam(layer);
    const auto accumulate = mode([&](const Batch& batch) {
      softmax_cross_entropy(layer(batch.x), batch.labels).backward();
    });
    const auto update = mode([&] { adam.update(); });
    const auto both =
        mode([&](const Batch& batch) { adam.minimize(mean(square(layer(batch.x)))); });
    Arrays seen;
    for (int call = 0; call < 8; ++call) {
      call < 6 ? accumulate(some_batch(2 + call % 2)) : both(some_batch());
      seen.push_back(layer.W.grad());
      if (call % 3 != 2) continue;
      update();
      layer.cleargrads();
    }
    seen.push_back(layer.W.array());
    return seen;
  }));
}

TEST(Training, CarriesAnLstmsStateWithoutItsGraph) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    LSTM lstm(4, 5);
    Adam adam(lstm, {.alpha = 0.01});
    const auto step = mode([&](const Variable& xs) {
      Variable loss = zeros({});
      for (const Variable& x : separate(xs)) loss += sum(square(lstm(x)));
      return adam.minimize(loss);
    });
    Arrays seen;
    for (int call = 0; call < 7; ++call) {
      if (call == 3) lstm.reset_state();
      if (call == 5) lstm.set_state({ones({2, 5}), ones({2, 5})});
      seen.push_back(step(uniform({3, 2, 4})).array());
      if (!mode.is_static) lstm.set_state({lstm.state().c.detach(), lstm.state().h.detach()});
      seen.insert(seen.end(), {lstm.state().c.array(), lstm.state().h.array()});
    }
    return seen;
  }));
}

TEST(Training, CarriesADncsStateAsAnArgumentAndAResult) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const DNC dnc(3, 2, {.hidden_size = 8, .memory_width = 4, .read_heads = 2});
    const auto step =
        mode([&](const DNCState& state, const Variable& xs) { return dnc(state, xs); });
    DNCResult last{{}, dnc.initial_state(2, 5)};
    Arrays seen;
    for (int call = 0; call < 4; ++call) {
      last = step(last.state, uniform({2, 2, 3}));
      seen.insert(seen.end(), {last.y.array(), last.state.links.array()});
    }
    return seen;
  }));
}

TEST(Training, TakesTwoOptimizersAndOneMadeInsideTheStep) {
  EXPECT_TRUE(agrees_with_eager([](Mode mode) {
    const Linear first(4, 4);
    const Linear second(4, 1);
    const Linear scratch(4, 1);
    Adam one(first, {.alpha = 0.05});
    Adam other(second, {.alpha = 0.05});
    const auto step = mode([&](const Variable& x) {
      for (int twice = 0; twice < 2; ++twice) one.minimize(mean(square(second(first(x)))));
      other.minimize(-mean(second(first(x))));
      Adam fresh(scratch, {.alpha = 0.1});
      for (int twice = 0; twice < 2; ++twice) fresh.minimize(mean(square(scratch(x))));
    });
    for (int call = 0; call < 3; ++call) step(some_batch().x);
    return Arrays{first.W.array(), second.W.array(), scratch.W.array(), full({}, one.t())};
  }));
}

TEST(Training, SkipsOverflowsAndKeepsFloat32CopiesOfHalfParameters) {
  const auto story = [](Mode mode) {
    const Linear layer = [] {
      const auto half = using_config(&Config::dtype, float16);
      return Linear(1, 1, {.bias = false, .initialW = 1});
    }();
    SGD sgd(layer, {.lr = 1e-4});
    sgd.use_fp32_update();
    sgd.loss_scaling({.scale = 0x1p17, .interval = 4});
    const auto step = mode([&] { sgd.minimize(sum(layer.W)); });
    Arrays seen;
    for (int call = 0; call < 30; ++call) {
      if (call == 15) layer.W.array().fill(2);
      step();
      seen.insert(seen.end(), {layer.W.array().copy(), sgd.loss_scale()});
    }
    return seen;
  };
  EXPECT_TRUE(agrees_with_eager(story, 0));
}

TEST(Training, GoesOnToTheSameBitsUnderANewPlan) {
  const auto trained = [](bool restarts) {
    seed(2);
    const Sequential model = lazy_classifier();
    Adam adam(model);
    const auto step = static_graph([&](const Batch& batch) {
      adam.minimize(softmax_cross_entropy(dropout(model(batch.x)), batch.labels));
    });
    for (int call = 0; call < 5; ++call) {
      if (restarts) step.reset();
      step(some_batch());
    }
    return state_of(model);
  };
  const Arrays unbroken = trained(false);
  const Arrays resumed = trained(true);
  for (std::size_t index = 0; index < unbroken.size(); ++index)
    EXPECT_TRUE(same_bits(resumed[index], unbroken[index]));
}

TEST(Training, ABadLabelChangesNoParameter) {
  const auto on_cpu = using_device(Device());
  const Linear layer(4, 3);
  Adam adam(layer);
  const auto step = static_graph([&](const Batch& batch) {
    adam.minimize(softmax_cross_entropy(layer(batch.x), batch.labels));
  });
  const Batch batch = some_batch(4000);
  step(batch);
  const Array before = layer.W.array().copy();
  batch.labels[3999].fill(3);
  EXPECT_REFUSED(step(batch), IndexError, "softmax_cross_entropy", "label 3");
  EXPECT_TRUE(same_bits(layer.W, before));
  EXPECT_EQ(adam.t(), 1);
}

TEST(Training, AGraphNoticesThatAReplayChangedWhatItSaved) {
  const Variable w = variable(ones({2}));
  const auto step = static_graph([&] { w.array() += 1; });
  step();
  const Variable y = sum(w * w);
  step();
  EXPECT_REFUSED(y.backward(), GraphError, "_ * _", "changed in place");
}

}  // namespace
}  // namespace catena::test
