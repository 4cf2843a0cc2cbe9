// Model-agnostic meta-learning (Finn, Abbeel and Levine, 2017): weights from which one gradient
// step on ten points fits any sine wave. The meta-gradient passes through that step, so it is of
// second order. The first-order form, which takes the step for a constant, trains beside it on the
// same waves.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>

#include "program.h"

namespace {

constexpr std::int64_t kUnits = 40;
constexpr std::int64_t kShots = 10;
constexpr std::int64_t kWavesOfBatch = 25;
constexpr std::int64_t kTestWaves = 10'000;
constexpr double kInnerRate = 0.01;

/// Points (waves, 2 kShots, 1) on random waves: half to adapt to, and half to be judged on.
struct Waves {
  explicit Waves(std::int64_t count)
      : x(ct::uniform({count, 2 * kShots, 1}, -5, 5)),
        y(sin(x + ct::uniform({count, 1, 1}, 0, std::numbers::pi))) {
    y *= ct::uniform({count, 1, 1}, 0.1, 5);
  }

  ct::Array x;
  ct::Array y;
};

/// The mean squared error on each wave, of a network with its own weights for each.
ct::Variable errors(const ct::Variables& weights, const Waves& waves, const ct::Slice& points) {
  ct::Variable h = waves.x[{ct::slice(), points}];
  for (std::size_t i = 0; i < weights.size(); i += 2) {
    h = matmul(i == 0 ? h : relu(h), weights[i], {.transb = true}) + weights[i + 1];
  }
  return mean(square(h - waves.y[{ct::slice(), points}]), {1, 2});
}

class Learner : public ct::Link {
 public:
  explicit Learner(bool is_second_order) : is_second_order_(is_second_order) {}

  /// The error on each wave after adapting to it.
  ct::Variable operator()(const Waves& waves) const {
    const std::int64_t count = waves.x.shape()[0];
    ct::Variables weights;
    for (const ct::Linear& layer : layers_) {
      weights.push_back(broadcast_to(layer.W, {count, layer.b.size(), layer.W.shape()[1]}));
      weights.push_back(broadcast_to(layer.b, {count, 1, layer.b.size()}));
    }
    const ct::Variables slopes = ct::grad(sum(errors(weights, waves, ct::slice(0, kShots))),
                                          weights, {.create_graph = is_second_order_});
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = weights[i] - kInnerRate * slopes[i];
    return errors(weights, waves, ct::slice(kShots));
  }

 private:
  bool is_second_order_;
  ct::ChainList<ct::Linear>& layers_ =
      add("layers",
          ct::ChainList<ct::Linear>(layer(1, kUnits), layer(kUnits, kUnits), layer(kUnits, 1)));

  static ct::Linear layer(std::int64_t in, std::int64_t out) {
    return {in, out, {.initialW = ct::initializers::Normal(0.1)}};
  }
};

struct Learners : ct::Link {
  Learner& second = add("second_order", Learner(true));
  Learner& first = add("first_order", Learner(false));
};

}  // namespace

int main(int argc, char** argv) {
  int updates = 20'000;
  Program program(
      "Meta-learns sine waves through second-order gradients, beside the first-order form.");
  program.option("--updates", updates, "How many batches of waves to train on");
  return program.run(argc, argv, [&] {
    Learners both;
    both.first.copy_params(both.second);
    ct::Adam adam(both);
    const auto step = ct::static_graph([&] {
      const Waves waves(kWavesOfBatch);
      const ct::Variable second = mean(both.second(waves));
      const ct::Variable first = mean(both.first(waves));
      ct::report("second_order_loss", second);
      ct::report("first_order_loss", first);
      adam.minimize(second + first);
    });
    ct::Trainer trainer(step, {.stop = ct::iterations(updates),
                               .out = program.out(),
                               .log = ct::iterations(std::max(updates / 10, 1))});
    trainer.keep("main", adam);
    const double seconds = program.train(trainer);
    ct::save(program.path("model.npz"), both);

    const Waves fresh(kTestWaves);
    const ct::Array second = both.second(fresh).array();
    const ct::Array first = both.first(fresh).array();
    const double gain = mean(first - second).item();
    const ct::Array spread = first - second - gain;
    const double standard_error = std::sqrt(mean(spread * spread).item() / kTestWaves);
    std::printf("The second order %s the first, by a gain of %.3f with a standard error of %.3f\n",
                gain > 2 * standard_error ? "beat" : "did not beat", gain, standard_error);
    print_results({{"second_order_mse", mean(second).item()},
                   {"first_order_mse", mean(first).item()},
                   {"seconds", seconds}});
  });
}
