// What the trainer adds to the mlp workload, with all that a usual run has: batches drawn from
// 60,000 shuffled rows, the log, report.html, the console's table and bar, and the check for NaN.

#include <catena/training.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "benchmarks/workload.h"

namespace bench {
namespace {

constexpr std::int64_t kRows = 60'000;
constexpr std::int64_t kBatchSize = 100;
constexpr int kEpochs = 5;
/// In the comparison of whole times, how many updates run before the other side's turn.
constexpr int kTurn = 10;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void measure_trainer(bool is_static, const ct::Dataset& data, const std::string& folder) {
  const Case work = mlp({.is_static = is_static}).front();
  for (int i = 0; i < kTurn; ++i) work.step();

  double in_steps = 0;
  double turn_in_steps = 0;
  const auto update = [&](const ct::Arrays& /*batch*/) {
    ct::Array loss;
    turn_in_steps += seconds_of([&] { loss = work.step(); });
    return loss;
  };
  // A bare loop takes turns with the trainer's, so that the host's load falls on both alike. That
  // shows what the trainer costs the steps themselves, through the caches.
  double in_bare_loop = 0;
  std::vector<double> slowdowns;
  const auto run_bare_loop = [&] {
    const double seconds = seconds_of([&] {
      for (int i = 0; i < kTurn; ++i) work.step();
    });
    in_bare_loop += seconds;
    in_steps += turn_in_steps;
    slowdowns.push_back(std::exchange(turn_in_steps, 0) / seconds - 1);
  };

  ct::SerialIterator batches(data, kBatchSize);
  ct::Trainer trainer(batches, update, {.stop = ct::epochs(kEpochs), .out = folder});
  trainer.extend(ct::FailOnNonNumber());
  trainer.extend(ct::PrintReport());
  trainer.extend(ct::ProgressBar());
  trainer.extend(run_bare_loop, ct::iterations(kTurn));
  const double outside = seconds_of([&] { trainer.run(); }) - in_bare_loop - in_steps;

  const double updates = trainer.progress().now().iteration;
  std::printf(
      "{\"mode\": \"%s\", \"step_ms\": %.3f, \"trainer_ms\": %.4f, \"trainer_share\": %.4f, "
      "\"step_slowdown\": %.4f}\n",
      is_static ? "static" : "eager", 1e3 * in_steps / updates, 1e3 * outside / updates,
      outside / in_steps, median_of(slowdowns));
}

}  // namespace
}  // namespace bench

int main() try {
  namespace ct = catena;
  const ct::TupleDataset data(
      {ct::uniform({bench::kRows, 784}), ct::randint({bench::kRows}, 0, 10)});
  const auto folder =
      std::filesystem::temp_directory_path() / ("catena_trainer_cost_" + std::to_string(getpid()));
  for (const bool is_static : {false, true}) bench::measure_trainer(is_static, data, folder);
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "trainer_cost: %s\n", error.what());
  return 1;
}
