// static_graph on a GPU.

#include <dlfcn.h>

#include "backends/cuda/on_gpu.h"
#include "support/random_step.h"

namespace catena::test {
namespace {

using Graphs = OnGpu;

/// Only the simulated driver counts.
std::int64_t simulated_count(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  auto* count = reinterpret_cast<std::int64_t (*)()>(dlsym(driver, name));
  return count != nullptr ? count() : 0;
}

struct ImageTraining {
  ImageTraining() { adam.add_hook(GradientClipping(0.5)); }

  Sequential model{Convolution2D(2, 4, 3, {.bias = false}), BatchNormalization(4),
                   [](const Variable& x) { return dropout(tanh(x), 0.25); }, Linear(16, 5)};
  Adam adam{model, {.alpha = 0.02}};
  std::function<Variable(const Variable&, const Variable&)> eager = [this](const Variable& x,
                                                                           const Variable& labels) {
    return adam.minimize(softmax_cross_entropy(model(x), labels));
  };
  StaticGraph<Variable(const Variable&, const Variable&)> step = static_graph(eager);
};

/// With new data and another rate at each step. All of it is kept, so no address comes twice.
Arrays trained_images(bool replays, int moves_at = -1) {
  ImageTraining training;
  Arrays seen;
  for (int call = 0; call < 6; ++call) {
    if (call == moves_at) training.model.to(kGpu);
    training.adam.hyperparam().alpha *= 0.9;
    const Device device = training.model.device();
    const Array x = uniform({6, 2, 4, 4}).to(device);
    const Array labels = randint({6}, 0, 5).to(device);
    seen.insert(seen.end(),
                {(replays ? training.step(x, labels) : training.eager(x, labels)).array(), x,
                 labels, training.model.params()[0].grad()});
  }
  for (const Parameter& param : training.model.params()) seen.push_back(param.array());
  return seen;
}

TEST_F(Graphs, TrainAsTheCpuDoesWithoutThem) {
  EXPECT_TRUE(agrees([](Given) { return trained_images(!config().device.is_cpu()); }, {}, 2e-4));
}

TEST_F(Graphs, FollowAModelThatMovesMidway) {
  seed(5);
  const Arrays want = trained_images(false);
  seed(5);
  const Arrays got = trained_images(true, 2);
  for (std::size_t index = 0; index < want.size(); ++index)
    EXPECT_TRUE(matches(got[index], want[index], 2e-4, 2e-4)) << index;
}

TEST_F(Graphs, AStepIsOneLaunchAndNoWait) {
  if (!is_simulated()) GTEST_SKIP();
  const auto there = using_device(kGpu);
  ImageTraining training;
  const Array x = uniform({6, 2, 4, 4});
  const Array labels = randint({6}, 0, 5);
  for (int call = 0; call < 4; ++call) training.step(x, labels);
  const auto counts = [] {
    return std::array{simulated_count("cuda_host_submissions"),
                      simulated_count("cuda_host_captures"), simulated_count("cuda_host_waits")};
  };
  const auto [submissions, captures, waits] = counts();
  for (int call = 0; call < 10; ++call) training.step(x, labels);
  // The optimizer's numbers and the random counter are copied in, and the loss may be copied out.
  EXPECT_LE(counts()[0] - submissions, 10 * (1 + 3));
  EXPECT_EQ(counts()[1], captures);
  // Without the pool, freeing the loss waits.
  if (std::getenv("CATENA_CUDA_POOL") == nullptr) {
    EXPECT_EQ(counts()[2], waits);
  }
  EXPECT_LT(training.step.statistics().tasks, training.step.statistics().launches);
}

TEST_F(Graphs, ReportABadLabelAtTheNextWait) {
  const auto there = using_device(kGpu);
  ImageTraining training;
  const Array x = uniform({6, 2, 4, 4});
  for (int call = 0; call < 3; ++call) training.step(x, zeros({6}, int32));
  synchronize();
  training.step(x, full({6}, 7, int32));
  EXPECT_REFUSED(synchronize(), IndexError, "softmax_cross_entropy", "label 7");
}

TEST_F(Graphs, KeepTheirWorkingMemory) {
  const auto there = using_device(kGpu);
  const auto step = static_graph([](const Array& x) { return sum(x); });
  const Array x = ones({100000});
  for (int call = 0; call < 4; ++call) {
    const Array bystander = zeros({100});
    EXPECT_TRUE(holds(step(x), {100000}));
    EXPECT_EQ(sum(bystander).item(), 0);
    release_memory();
  }
}

TEST_F(Graphs, AreNotUsedForAStepOnSeveralDevices) {
  const auto step = static_graph([](const Array& x) {
    return (x.to(kGpu) * 2 + uniform({2}, 1, 1, float32, kGpu)).to(Device()) + 1;
  });
  for (int call = 0; call < 3; ++call)
    EXPECT_TRUE(matches(step(full({2}, call)), full({2}, 2 * call + 2)));
}

TEST_F(Graphs, FuseFormulasIntoReductions) {
  const auto reduced = [](Given x) {
    return Arrays{mean(1 - x[0] * x[1]), max(x[0] - x[1], 0), min(2 * x[1][slice(0, 1)], 0)};
  };
  EXPECT_TRUE(agrees(
      [&](Given x) { return config().device.is_cpu() ? reduced(x) : static_graph(reduced)(x); },
      {whole({300, 20}), whole({20}, float32, 1)}, 1e-6));
}

TEST_F(Graphs, OfRandomSteps) {
  const auto there = using_device(kGpu);
  // The simulator compiles each new kernel with the host's compiler.
  for (unsigned seed = 1; seed <= (is_simulated() ? 2 : 20); ++seed)
    EXPECT_TRUE(replays_like_eager({seed, float32, 8, 5, 8}));
}

}  // namespace
}  // namespace catena::test
