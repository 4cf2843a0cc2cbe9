#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "downpour.h"
#include "sources.h"

namespace catena::dnc_tool {
namespace {

constexpr std::int64_t kValidationEpisodes = 256;
/// No `--seed` of a test reaches it.
constexpr std::uint64_t kValidationSeed = std::uint64_t{1} << 32;
constexpr double kWarmUpUpdates = 100;
/// The share of the updates, at the end, over which the rate falls to 0.
constexpr double kCoolDown = 0.4;

/// Scores the model, and keeps the weights with the fewest errors and then the lowest loss.
class Validation {
 public:
  static constexpr Stage kStage = Stage::evaluate;

  Validation(const Model& model, Model& best, const Episodes& episodes, const Peers& peers)
      : model_(&model), best_(&best), episodes_(peers.part_of(episodes)), peers_(peers) {}

  void operator()() {
    const Score now = peers_.total(score(*model_, episodes_));
    report("validation/main/loss", now.loss());
    if (now.answers > 0) report("validation/main/error", now.error());
    if (std::pair(now.error(), now.loss()) >= std::pair(least_error_, least_loss_)) return;
    least_error_ = now.error();
    least_loss_ = now.loss();
    best_->copy_params(*model_);
  }

  void serialize(Serializer& state) {
    state("error", least_error_);
    state("loss", least_loss_);
  }

  double least_error() const { return least_error_; }

 private:
  const Model* model_;
  Model* best_;
  Episodes episodes_;
  Peers peers_;
  double least_error_ = INFINITY;
  double least_loss_ = INFINITY;
};

/// Completes the settings.
Data prepare_data(TrainOptions& options) {
  Settings& settings = options.settings;
  if (settings.test_rows == 0) settings.test_rows = settings.rows;
  if (settings.test_length == 0) settings.test_length = settings.length;
  if (settings.task == "babi") return read_babi(options.data, settings);
  if (settings.task == "sequences") return read_sequences(options.data, settings);
  return {{}, generate(settings, kValidationEpisodes, kValidationSeed), test_sets(settings, {}, 0)};
}

bool resume(Trainer& trainer, SameSettings& same, const std::string& out) try {
  return trainer.resume();
} catch (const FileError&) {
  // If the settings differ, their error names a flag, where that of the weights names only a shape.
  Snapshots(Snapshot().add("updater/kept/settings", same), out).resume();
  throw;
}

}  // namespace

void train(TrainOptions options) {
  const distributed::Communicator comm;
  const bool is_first = comm.rank() == 0;
  const Peers peers = options.downpour ? Peers() : Peers(comm);
  Data data = prepare_data(options);
  const Settings& settings = options.settings;
  Model model(settings);
  Model best(settings);
  const GeneratedTask* generated = find_generated(settings.task);
  const std::unique_ptr<Source> source =
      generated != nullptr ? curriculum(*generated, settings.length, options.batch)
                           : shuffled_batches(std::move(data.training), options.batch, peers);

  Adam adam(model, {.beta2 = 0.99});
  adam.add_hook(GradientClipping(options.clip));
  adam.schedule(&AdamOptions::eta, [updates = 1.0 * options.updates](std::int64_t t) {
    return std::clamp(std::min((t + 1) / kWarmUpUpdates, (1 - t / updates) / kCoolDown), 0.0, 1.0);
  });
  if (peers.size() > 1) distributed::data_parallel(adam, comm);
  std::optional<DownpourRun> downpour;
  if (options.downpour) downpour.emplace(adam, *source, options.max_staleness);
  if (downpour && !downpour->is_server()) return downpour->work(model);
  const auto update = [&] {
    if (downpour) return downpour->update();
    const auto [loss, own] = attempt(model, source->episodes(source->next()));
    const Score all = peers.total(own);
    source->hear(all);
    if (all.answers > 0) report("error", all.error());
    report("loss", adam.minimize(peers.weigh(loss, own)));
  };

  const std::int64_t interval =
      options.validate_every > 0 ? options.validate_every : (options.updates + 19) / 20;
  const Trigger is_time = iterations(interval) || iterations(options.updates);
  Trainer trainer(update,
                  {.stop = iterations(options.updates), .out = options.out, .log = is_time});
  SameSettings same{settings};
  Validation validation(model, best, data.validation, peers);
  trainer.keep("settings", same);
  trainer.keep("main", adam);
  trainer.keep("best", best);
  trainer.keep("source", *source);
  trainer.extend(std::ref(validation), is_time);
  trainer.extend(FailOnNonNumber(model));
  // A run that is stopped leaves the best model so far.
  const std::string path = std::filesystem::path(options.out) / kModelFileName;
  if (is_first) trainer.extend([&] { best.save(path); }, is_time);
  trainer.extend(PrintReport());
  trainer.extend(ProgressBar());
  if (is_first) {
    fmt::print("Training {} parameters on {}, with {} memory rows\n", model.count_params(),
               settings.task, settings.rows);
  }
  if (options.resume && !resume(trainer, same, options.out) && is_first)
    fmt::print("There is no snapshot, so it starts afresh\n");
  // After the snapshot's, so that a resumed run heeds its flags.
  adam.hyperparam().alpha = options.rate;
  adam.hyperparam().weight_decay_rate = options.rate * options.weight_decay;
  const Position end = trainer.run().now();
  if (downpour) downpour->stop();
  if (!is_first) return;

  best.save(path);
  nlohmann::ordered_json others;
  if (settings.target != Target::numbers) others["validation_error"] = validation.least_error();
  others["updates"] = end.iteration;
  others["seconds"] = std::round(end.elapsed_time * 10) / 10;
  others["model"] = path;
  print_scores(best, data.tests, others);
}

}  // namespace catena::dnc_tool
