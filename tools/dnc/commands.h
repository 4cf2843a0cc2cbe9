#pragma once

#include <catena/distributed.h>

#include <nlohmann/json_fwd.hpp>

#include "data.h"

// The subcommands of `catena-dnc`. They print to standard output, and throw to refuse.
namespace catena::dnc_tool {

struct TrainOptions {
  Settings settings;
  DataOptions data;
  std::int64_t updates = 3000;
  /// Of each rank.
  std::int64_t batch = 16;
  double rate = 5e-3;
  double clip = 0.5;
  double weight_decay = 0;
  /// By default a twentieth of the updates.
  std::int64_t validate_every = 0;
  std::string out = "result";
  bool resume = false;
  bool downpour = false;
  std::int64_t max_staleness = distributed::DownpourOptions().max_staleness;
};

void train(TrainOptions options);

/// A saved model, and what to run it on.
struct UseOptions {
  /// A file, or the folder of a run.
  std::string model;
  DataOptions data;
  /// With 0, these are the model's own for testing.
  std::int64_t rows = 0;
  std::int64_t length = 0;
  std::uint64_t seed = 0;
  /// Typed text, whose parts are joined by spaces.
  std::vector<std::string> story;
  std::int64_t answer_words = 1;
  std::int64_t index = 0;
  std::string page = "episode.html";
};

inline constexpr const char* kModelFileName = "model.npz";

Model load_model(const UseOptions& options);
/// Fresh episodes of a generated task, or those of the files.
std::vector<TestSet> test_sets(const Settings& settings, const DataOptions& data,
                               std::uint64_t seed);
/// Prints the score on each set, and then a line of JSON with their means and the other results.
void print_scores(const Model& model, const std::vector<TestSet>& tests,
                  const nlohmann::ordered_json& others);

void evaluate(const UseOptions& options);
void ask(const UseOptions& options);
void inspect(const UseOptions& options);

}  // namespace catena::dnc_tool
