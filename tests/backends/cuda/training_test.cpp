#include <dlfcn.h>

#include "backends/cuda/on_gpu.h"
#include "support/work.h"

namespace catena::test {
namespace {

using Training = OnGpu;

struct LaunchCounts final : Observer {
  void observe(const Launch& work) override {
    ++all;
    on_host += work.output().device.is_cpu() ? 1 : 0;
  }

  int all = 0;
  int on_host = 0;
};

/// Only the simulated driver counts them.
std::int64_t waits_so_far() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* count = reinterpret_cast<std::int64_t (*)()>(dlsym(driver, "cuda_host_waits"));
  return count != nullptr ? count() : 0;
}

struct Classifier {
  Classifier() { adam.add_hook(GradientClipping(0.5)); }

  /// The data come from the host at each step.
  Variable step() {
    const Device device = model.device();
    return adam.minimize(softmax_cross_entropy(model(ids.to(device)), labels.to(device)));
  }

  Sequential model{EmbedID(5, 4), Linear(12, 6),
                   [](const Variable& x) { return dropout(relu(x), 0.25); }, Linear(6, 5)};
  Adam adam{model, {.alpha = 0.02}};
  Array ids = whole({16, 3}, int32);
  Array labels = ids[{slice(), 0}].copy();
};

Arrays trained(const std::function<void(Classifier&, int)>& before_step) {
  seed(3);
  Classifier training;
  for (int step = 0; step < 6; ++step) {
    before_step(training, step);
    training.step();
  }
  Arrays arrays;
  for (const Parameter& param : training.model.params()) arrays.push_back(param.array());
  return arrays;
}

TEST_F(Training, FollowsTheCpuWhenTheModelMovesMidway) {
  const Arrays want = trained([](Classifier& /*training*/, int /*step*/) {});
  const Arrays got = trained([](Classifier& training, int step) {
    if (step == 2) training.model.to(kGpu);
  });
  for (std::size_t i = 0; i < want.size(); ++i) EXPECT_TRUE(matches(got[i], want[i], 1e-4, 1e-5));
}

TEST_F(Training, RepeatsItsBitsWhenDeterministic) {
  const auto mode = using_config(&Config::deterministic, true);
  const auto run = [] {
    return trained([](Classifier& training, int /*step*/) { training.model.to(kGpu); });
  };
  const Arrays first = run();
  const Arrays second = run();
  for (std::size_t i = 0; i < first.size(); ++i) EXPECT_TRUE(same_bits(second[i], first[i]));
}

TEST_F(Training, NeverWaitsNorComputesOnTheHostEvenInMixedPrecision) {
  Classifier training;
  training.model.to(kGpu);
  training.adam.loss_scaling({.scale = 0x1p20});
  const auto precision = mixed_precision(float16);
  const double first = training.step().item();
  training.step();

  const std::int64_t waits = waits_so_far();
  const std::int64_t driver_allocations = memory_statistics(kGpu).driver_allocations;
  Variable loss;
  {
    const LaunchCounts launches;
    for (int step = 0; step < 30; ++step) loss = training.step();
    EXPECT_EQ(launches.on_host, 0);
  }
  EXPECT_EQ(waits_so_far(), waits);
  EXPECT_EQ(memory_statistics(kGpu).driver_allocations, driver_allocations);
  EXPECT_LT(loss.item(), 0.7 * first);
  EXPECT_LT(training.adam.loss_scale().item(), 0x1p20);
}

TEST_F(Training, UpdatesManyParametersInOneLaunch) {
  const auto update = [](Given values) {
    Link link;
    for (const Array& value : values)
      link.add(std::to_string(link.params().size()), Parameter(value.copy())).set_grad(value + 1);
    MomentumSGD optimizer(link);
    optimizer.add_hook(WeightDecay(0.25));
    optimizer.update();
    const LaunchCounts launches;
    optimizer.update();
    EXPECT_TRUE(values[0].device().is_cpu() || launches.all == 2) << launches.all;
    Arrays results;
    for (const Parameter& param : link.params()) results.push_back(param.array());
    return results;
  };
  Arrays values;
  for (std::int64_t size = 1; size < 150; ++size)
    values.push_back(whole({size % 50 == 0 ? 1000 : size, 3}));
  EXPECT_TRUE(agrees(update, values, 1e-6));
  EXPECT_TRUE(agrees(update, {values[0], values[49]}, 1e-6));
}

TEST_F(Training, UpdatesParametersThatShareAnArrayInTurn) {
  const auto update = [](Given values) {
    Link link;
    for (const char* name : {"a", "b", "c"}) {
      Parameter& param = link.add(name, Parameter(values[0]));
      param.set_array(values[0]);
      param.set_grad(values[1]);
    }
    const LaunchCounts launches;
    SGD(link, {.lr = 0.5}).update();
    EXPECT_EQ(launches.all, 3);
    return values;
  };
  EXPECT_TRUE(agrees(update, {whole({9}), whole({9}, float32, 1)}));
}

}  // namespace
}  // namespace catena::test
