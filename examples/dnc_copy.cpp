// Trains a Differentiable Neural Computer to repeat short sequences of bit vectors, then gives it a
// larger memory and tests it on sequences four times as long as any that it has learned from.

#include <catena/training.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <limits>
#include <string>
#include <tuple>

namespace ct = catena;

namespace {

constexpr int kBits = 8;
constexpr int kLongestTrained = 10;
constexpr int kTrainingRows = 16;
constexpr int kSequences = 16;
constexpr int kValidationSequences = 50;
constexpr int kValidationInterval = 100;
constexpr int kTestLength = 40;
constexpr int kTestRows = 64;
constexpr int kTestSequences = 1000;

/// Each sequence is shown, then a mark on an extra input, and then it is due on the output.
struct Batch {
  /// (time, batch, kBits + 1).
  ct::Array input;
  /// (time, batch, kBits), with -1 where nothing is due.
  ct::Array target;

  /// So that a static_graph can take it.
  auto fields() { return std::tie(input, target); }
};

Batch make_batch(int size, int length) {
  const int steps = 2 * length + 1;
  const ct::Array bits = ct::randint({length, size, kBits}, 0, 2);
  Batch batch{ct::zeros({steps, size, kBits + 1}), ct::full({steps, size, kBits}, -1, ct::int32)};
  batch.input[{ct::slice(0, length), ct::ellipsis, ct::slice(0, kBits)}].assign(bits);
  batch.input[{length, ct::ellipsis, kBits}].fill(1);
  batch.target[ct::slice(length + 1)].assign(bits);
  return batch;
}

ct::Variable run(const ct::DNC& model, const Batch& batch, int rows) {
  return model(model.initial_state(batch.input.shape()[1], rows), batch.input).y;
}

ct::DNC make_model() { return {kBits + 1, kBits, {.hidden_size = 64, .memory_width = 16}}; }

/// Weights that copy short sequences equally well differ on long ones. So this keeps those that do
/// best on long validation sequences, which give no gradient and are not the test's.
class Selection {
 public:
  void consider(const ct::DNC& model) {
    const auto scope = ct::no_backprop_mode();
    const ct::Variable y = run(model, validation_, kTestRows);
    const double loss = sigmoid_cross_entropy(y, validation_.target).item();
    if (loss < least_loss_) {
      least_loss_ = loss;
      best_.copy_params(model);
    }
  }

  /// Whether the best weights get 99.99% of the bits of many further sequences right.
  bool is_reliable() const {
    const auto scope = ct::no_backprop_mode();
    const Batch batch = make_batch(kTestSequences, kTestLength);
    return binary_accuracy(run(best_, batch, kTestRows), batch.target).item() >= 0.9999;
  }

  const ct::DNC& best() const { return best_; }

 private:
  ct::DNC best_ = make_model();
  Batch validation_ = make_batch(kValidationSequences, kTestLength);
  double least_loss_ = std::numeric_limits<double>::infinity();
};

/// Trains a new model and returns the seconds that it took.
double train(Selection& selection, int updates) {
  const ct::DNC model = make_model();
  ct::Adam adam(model, {.alpha = 5e-3});
  adam.add_hook(ct::GradientClipping(0.5));
  // Each length gets a plan of its own.
  const auto step = ct::static_graph([&](const Batch& batch) {
    return adam.minimize(sigmoid_cross_entropy(run(model, batch, kTrainingRows), batch.target));
  });
  const auto update = [&] {
    const int length = ct::randint({}, 1, kLongestTrained + 1, ct::int32, "cpu").item<int>();
    return step(make_batch(kSequences, length));
  };
  const auto is_time_to_validate = [&](const ct::Progress& progress) {
    const std::int64_t left = updates - progress.now().iteration;
    return left <= updates / 2 && left % kValidationInterval == 0;
  };
  const ct::Trigger each_sixth = ct::iterations(std::max(updates / 6, 1));
  ct::Trainer trainer(update, {.stop = ct::iterations(updates), .out = "", .log = each_sixth});
  trainer.extend([&] { selection.consider(model); }, is_time_to_validate);
  trainer.extend(ct::PrintReport());
  trainer.extend(ct::ProgressBar());
  return trainer.run().now().elapsed_time;
}

/// Prints two (time, kBits) arrays of bits side by side, with time running to the right.
void show(const ct::Array& target, const ct::Array& output) {
  std::printf("\n%-*s%s\n", kTestLength + 2, "target", "output");
  for (int bit = 0; bit < kBits; ++bit) {
    std::string line;
    for (const ct::Array& bits : {target, output}) {
      if (!line.empty()) line += "  ";
      for (const int value : bits.T()[bit].to_vector<int>()) line += value == 1 ? '#' : '.';
    }
    std::puts(line.c_str());
  }
  std::puts("");
}

double test(const ct::DNC& model) {
  const auto scope = ct::no_backprop_mode();
  const Batch batch = make_batch(kTestSequences, kTestLength);
  const ct::Variable y = run(model, batch, kTestRows);
  const ct::Slice answer = ct::slice(kTestLength + 1);
  show(batch.target[{answer, 0}], y.array()[{answer, 0}] >= 0);
  return binary_accuracy(y, batch.target).item();
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Trains a Differentiable Neural Computer to copy sequences of bits.");
  std::uint32_t seed = 0;
  int updates = 1200;
  int most_attempts = 4;
  std::string out = "dnc_copy.npz";
  std::string device = "cpu";
  app.option_defaults()->always_capture_default();
  app.add_option("--seed", seed, "The seed of the weights and the sequences");
  app.add_option("--updates", updates, "How many batches an attempt trains on")
      ->check(CLI::Range(1, 100'000'000));
  app.add_option("--attempts", most_attempts, "The most attempts, each from new weights")
      ->check(CLI::Range(1, 1000));
  app.add_option("--out", out, "Where to save the model");
  app.add_option("--device", device, "Where to train: cpu, cuda or cuda:N");
  CLI11_PARSE(app, argc, argv);

  const auto there = ct::using_device(device);
  ct::seed(seed);
  Selection selection;
  std::printf("Training on lengths 1 to %d, with %d memory rows\n", kLongestTrained, kTrainingRows);
  double seconds = train(selection, updates);
  int attempts = 1;
  for (; attempts < most_attempts && !selection.is_reliable(); ++attempts) {
    std::puts("Long validation sequences still have errors; starting again from new weights");
    seconds += train(selection, updates);
  }

  std::printf("Testing the best weights on fresh sequences of length %d, with %d memory rows\n",
              kTestLength, kTestRows);
  const double accuracy = test(selection.best());
  ct::save(out, selection.best());
  std::printf("Saved the model as %s\n", out.c_str());
  std::printf("{\"bit_accuracy\": %.6f, \"length\": %d, \"attempts\": %d, \"seconds\": %.1f}\n",
              accuracy, kTestLength, attempts, seconds);
} catch (const ct::Error& error) {
  std::fprintf(stderr, "dnc_copy: %s\n", error.what());
  return 1;
}
