// What a replay could not repeat is refused, with the call and the way out. What it can is not.

#include "static_graph/models.h"
#include "support/scratch.h"

namespace catena::test {
namespace {

Verdict is_refused(const std::function<void(const Array&)>& body,
                   const std::vector<std::string_view>& words) {
  return refuses<RecordingError>([&] { static_graph(body)(ones({2})); }, words);
}

using HostReads = ScratchTest;

TEST_F(HostReads, AreRefused) {
  const auto on_cpu = using_device(Device());
  const Array captured = ones({});
  const auto reads = [](const char* function, const std::function<void(const Array&)>& body) {
    EXPECT_TRUE(is_refused(body, {function, "cannot read", "Return the array"}));
  };
  reads("item", [](const Array& x) { sum(x).item(); });
  reads("item", [&](const Array& /*x*/) { captured.item(); });
  reads("to_vector", [](const Array& x) { x.to_vector<float>(); });
  reads("data", [](const Array& x) { (x * 2).data<float>(); });
  reads("raw_data", [](const Array& x) { x.raw_data(); });
  reads("to_string", [](const Array& x) { to_string(x); });
  reads("allclose", [](const Array& x) { allclose(x, x); });
  reads("get_item", [](const Array& x) { x[x > 0]; });
  reads("to_dlpack", [](const Array& x) { to_dlpack(x); });
  reads("save", [&](const Array& x) { save_npy(path(), x); });
}

TEST(Refusals, OfWhatElseTheHostWouldHaveToDoAgain) {
  const auto on_cpu = using_device(Device());
  const Linear layer(2, 2);
  SGD sgd(layer);
  std::array<float, 2> memory{};
  EXPECT_TRUE(is_refused([](const Array& x) { x.mutable_data<float>(); },
                         {"mutable_data", "cannot write", "argument"}));
  EXPECT_TRUE(is_refused([&](const Array&) { from_memory(memory.data(), {2}); },
                         {"from_memory", "argument"}));
  EXPECT_TRUE(is_refused([](const Array&) { seed(1); }, {"seed", "between the steps"}));
  EXPECT_TRUE(is_refused([&](const Array&) { sgd.t(); }, {"Optimizer::t", "hyperparam()"}));
  EXPECT_TRUE(
      is_refused([&](const Array& x) { layer.b.set_array(x * 2); }, {"set_array", "assign"}));
  EXPECT_TRUE(holds(layer.b, {0, 0}));
  const auto initializes = [](const Array& x) {
    const Array computed = x * 2;
    Parameter([&](const Shape& /*shape*/, Dtype /*dtype*/) { return computed + 1; }, {2});
  };
  EXPECT_TRUE(is_refused(initializes, {"initialize", "without static_graph"}));
}

TEST(Refusals, OfAStepThatDiffersFromCallToCall) {
  float count = 0;
  const Arrays batches{ones({2}), ones({2}), ones({2})};
  auto next = batches.begin();
  const auto differs = [](const char* how, const std::function<void(const Array&)>& body) {
    EXPECT_TRUE(is_refused(body, {"static_graph", how, "pass it as an argument"}));
  };
  differs("add got the number 2 instead of 1", [&](const Array& x) { x += ++count; });
  differs("other data from the host", [&](const Array& x) { x += array({++count, 0.F}); });
  differs("another array", [&](const Array& x) { x += *next++; });
  differs("called exp where it had called tanh",
          [calls = 0](const Array& x) mutable { ++calls == 1 ? tanh(x) : exp(x); });
}

TEST(Refusals, OfSettingsChangedInsideTheStep) {
  const Linear layer(2, 2);
  SGD sgd(layer);
  const auto update = [&] { sgd.minimize(sum(layer.W)); };
  EXPECT_TRUE(is_refused(
      [&](const Array&) {
        sgd.hyperparam().lr *= 0.9;
        update();
      },
      {"static_graph", "hyperparam()"}));
  EXPECT_TRUE(is_refused(
      [&](const Array&) {
        for (const double rate : {0.1, 0.2}) {
          sgd.hyperparam().lr = rate;
          update();
        }
      },
      {"static_graph", "hyperparam()"}));
  EXPECT_EQ(sgd.t(), 0);
}

TEST(Refusals, OfArraysThatLeaveTheStepByTheSideDoor) {
  Array h = zeros({2});
  Arrays history;
  Array lazy;
  const Array counter = zeros({2});
  EXPECT_TRUE(
      is_refused([&](const Array& x) { h = h + x; }, {"static_graph", "(2,)", "CarriedState"}));
  EXPECT_TRUE(is_refused([&](const Array& x) { history.push_back((counter += x) * 2); },
                         {"static_graph", "Return it"}));
  EXPECT_TRUE(is_refused(
      [&](const Array& x) {
        if (!lazy.defined()) lazy = zeros({2});
        lazy += x;
      },
      {"static_graph", "before the first call"}));
  EXPECT_TRUE(holds(counter, {0, 0}));
}

TEST(Refusals, OfGradientsThatWouldBeLost) {
  const Variable x = variable(ones({2}));
  const auto step =
      static_graph([&](const Variable& a, const Variable& b) { sum(a * b * x).backward(); });
  const Variable other = variable(ones({2}));
  EXPECT_REFUSED(step(other * 2, other), RecordingError, "static_graph", "has a graph", "detach");
  EXPECT_REFUSED(step(other, other), RecordingError, "static_graph", "Pass it once");
  EXPECT_REFUSED(step(x, other), RecordingError, "static_graph", "Pass it once");
}

TEST(Refusals, OfAStateThatWouldLoseItsGradient) {
  LSTM lstm(2, 2);
  const Parameter start(1, {1, 2});
  const auto step = static_graph([&] { sum(lstm(ones({1, 2}))).backward(); });
  step();
  step();
  for (const Variable& given : {Variable(start), start * 2}) {
    lstm.set_state({given, given});
    EXPECT_REFUSED(step(), RecordingError, "static_graph", "(1, 2)", "inside the step");
  }
  lstm(ones({1, 2})).unchain_backward();
  lstm.state().c.unchain_backward();
  step();
}

TEST(Refusals, OfAWriteThatOnlyTheFirstCallMakes) {
  const Linear layer(2);
  Adam adam(layer);
  bool is_centred = false;
  const auto body = [&](const Array& x) {
    if (!std::exchange(is_centred, true)) layer.b.array().assign(-x);
    adam.minimize(sum(layer(x.reshape({1, 2}))));
  };
  EXPECT_TRUE(is_refused(body, {"static_graph", "first call only", "without static_graph"}));
}

TEST(Refusals, LeaveAConstantThatWasMadeOnceWithItsValues) {
  Array table;
  const auto body = [&](const Array& x) {
    if (!table.defined()) table = arange(3, float32) * 2;
    x.item();
  };
  EXPECT_REFUSED(static_graph(body)(ones({})), RecordingError, "item");
  EXPECT_TRUE(holds(table, {0, 2, 4}));
}

TEST(Refusals, AndOtherErrorsLeaveEverythingAsItWas) {
  LSTM lstm(2, 2);
  Adam adam(lstm);
  bool fails = false;
  const auto step = static_graph([&](const Variable& x) {
    const Variable loss = adam.minimize(sum(lstm(x)));
    if (fails) loss.item();
  });
  step(ones({1, 2}));
  const Arrays before = state_of(lstm);
  const Variable h = lstm.state().h;
  fails = true;
  EXPECT_REFUSED(step(ones({1, 2})), RecordingError, "item");
  EXPECT_REFUSED(step(ones({1, 3})), ShapeError, "linear");
  const Arrays after = state_of(lstm);
  ASSERT_EQ(after.size(), before.size());
  for (std::size_t index = 0; index < before.size(); ++index)
    EXPECT_TRUE(same_bits(after[index], before[index]));
  EXPECT_TRUE(lstm.state().h.is(h));
  EXPECT_EQ(adam.t(), 1);
}

TEST(NoRefusal, OfHostDataThatStayTheSameOrOfAConstantMadeOnce) {
  const auto on_cpu = using_device(Device());  // Reading an element of device memory is refused.
  Array mask;
  const auto step = static_graph([&](const Array& x) {
    if (!mask.defined()) mask = 1 - eye(2);
    const Array own = array({1.F, 2.F});
    own += own[1].item() * x;
    return Arrays{own * mask, (x.astype(float16) > 0.1).astype(float32)};
  });
  for (int call = 0; call < 2; ++call) {
    const Arrays results = step(ones({2}));
    EXPECT_TRUE(holds(results[0], {0, 4, 3, 0}));
    EXPECT_TRUE(holds(results[1], {1, 1}));
  }
}

TEST(NoRefusal, ButANewPlanOnceACapturedArrayIsReplaced) {
  const Array data = arange(6, float32).reshape({3, 2});
  Array own = zeros({2});
  Array view = data[0];
  Linear layer(2, 2, {.initial_bias = 1});
  const Parameter old = layer.b;
  const auto step = static_graph([&] { return own + view.reshape({1, 2}) + layer.b; });
  EXPECT_TRUE(holds(step(), {1, 2}));
  own.fill(10);
  EXPECT_TRUE(holds(step(), {11, 12}));
  EXPECT_EQ(step.statistics().recordings, 1);
  own = full({2}, 20);
  EXPECT_TRUE(holds(step(), {21, 22}));
  view = data[2];
  EXPECT_TRUE(holds(step(), {25, 26}));
  layer.b = Parameter(zeros({2}));
  EXPECT_TRUE(holds(step(), {24, 25}));
}

TEST(Verify, FindsACapturedNumberOrBranchThatChanged) {
  double factor = 2;
  bool negates = false;
  const auto function = [&](const Array& x) { return negates ? -(x * factor) : x * factor; };
  const auto frozen = static_graph(function);
  const auto verified = static_graph(function, {.verify = true});
  frozen(ones({1}));
  verified(ones({1}));
  factor = 3;
  EXPECT_TRUE(holds(frozen(ones({1})), {2}));
  EXPECT_REFUSED(verified(ones({1})), RecordingError, "static_graph", "verify",
                 "multiply got the number 3 instead of 2");
  verified.reset();
  EXPECT_TRUE(holds(verified(ones({1})), {3}));
  negates = true;
  EXPECT_REFUSED(verified(ones({1})), RecordingError, "static_graph", "verify");
}

TEST(Verify, ComparesTheValuesToo) {
  // Fused, the product is not rounded before the difference.
  const auto function = [](const Array& x, const Array& y) { return (y - x * x) * 1e6; };
  const Array x = uniform({64}, 1, 2);
  const double gap = max(abs(static_graph(function)(x, x * x))).item();
  const auto verified = static_graph(function, {.verify = true});
  if (gap == 0) GTEST_SKIP() << "these kernels have no fused multiply-add";
  EXPECT_REFUSED(verified(x, x * x), RecordingError, "static_graph", "verify", "a result", "(64,)");
}

TEST(Verify, TrainsToTheBitsOfAPlainReplay) {
  const auto trained = [](bool verify) {
    seed(4);
    const Sequential model = lazy_classifier();
    LSTM lstm(3);
    Link both;
    for (int index = 0; const Parameter& param : model.params())
      both.add(std::to_string(index++), param);
    Adam adam(both);
    const auto step = static_graph(
        [&](const Batch& batch) {
          return adam.minimize(softmax_cross_entropy(lstm(dropout(model(batch.x))), batch.labels));
        },
        {.verify = verify});
    for (int call = 0; call < 5; ++call) {
      adam.hyperparam() = {.alpha = 0.01 * (1 + call), .amsgrad = call > 2};
      step(some_batch());
    }
    EXPECT_EQ(adam.t(), 5);
    return state_of(model);
  };
  const Arrays plain = trained(false);
  const Arrays verified = trained(true);
  for (std::size_t index = 0; index < plain.size(); ++index)
    EXPECT_TRUE(same_bits(verified[index], plain[index]));
}

}  // namespace
}  // namespace catena::test
