#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "commands.h"
#include "generated.h"
#include "io/file.h"

namespace catena::dnc_tool {
namespace {

constexpr std::int64_t kTestEpisodes = 1000;
constexpr std::int64_t kMostStepsShown = 48;

/// The bits that are due beside the model's, with time running to the right.
void print_bits(const Model& model, const Episode& episode) {
  const Array due = nonzero(episode.target[{slice(), 0}] >= 0)[0][slice(0, kMostStepsShown)];
  const Array output = model.decide(model.trace(episode, model.settings.test_rows).y).to(Device());
  fmt::print("\n{:{}}  output\n", "target", due.size());
  for (std::int64_t bit = 0; bit < model.settings.outputs; ++bit) {
    std::string line;
    for (const Array& bits : {episode.target, squeeze(output, 1)}) {
      if (!line.empty()) line.resize(std::max<std::size_t>(line.size(), 6) + 2, ' ');
      for (const int value : bits[{due, bit}].to_vector<int>()) line += value == 1 ? '#' : '.';
    }
    fmt::print("{}\n", line);
  }
  fmt::print("\n");
}

}  // namespace

Model load_model(const UseOptions& options) {
  const std::filesystem::path given = options.model;
  Model model = Model::load(is_directory(given) ? given / kModelFileName : given);
  if (options.rows > 0) model.settings.test_rows = options.rows;
  if (options.length > 0) {
    if (find_generated(model.settings.task) == nullptr) {
      throw ValueError("--length is for generated tasks, and this model's is " +
                       model.settings.task);
    }
    model.settings.test_length = options.length;
  }
  return model;
}

std::vector<TestSet> test_sets(const Settings& settings, const DataOptions& data,
                               std::uint64_t seed) {
  if (find_generated(settings.task) != nullptr) {
    if (!data.path.empty())
      throw ValueError(settings.task + " makes its own data; leave out --data");
    return {{settings.task, generate(settings, kTestEpisodes, seed)}};
  }
  if (data.path.empty()) throw ValueError("a model of " + settings.task + " needs --data");
  std::vector<TestSet> tests =
      (settings.task == "babi" ? read_babi_tests : read_sequence_tests)(data, settings);
  for (TestSet& test : tests) keep_unseen(test, settings);
  return tests;
}

void print_scores(const Model& model, const std::vector<TestSet>& tests,
                  const nlohmann::ordered_json& others) {
  const Settings& settings = model.settings;
  const bool is_generated = find_generated(settings.task) != nullptr;
  if (is_generated) {
    fmt::print("Testing on fresh episodes of length {}, with {} memory rows\n",
               settings.test_length, settings.test_rows);
    if (settings.target == Target::bits) print_bits(model, tests[0].episodes[0]);
  }
  Summary summary;
  nlohmann::ordered_json errors;
  for (const TestSet& test : tests) {
    const Score own = score(model, test.episodes);
    summary.add("test_loss", own.loss());
    if (settings.target == Target::numbers) continue;
    summary.add("test_error", own.error());
    summary.add(settings.target == Target::bits ? "bit_accuracy" : "label_accuracy",
                1 - own.item_error());
    errors[test.name] = own.error();
    fmt::print("{:>2}: {} of {} answers wrong\n", io::visible(test.name), own.wrong_answers,
               own.answers);
  }
  nlohmann::ordered_json result{{"task", settings.task}};
  for (const auto& [name, value] : summary.means()) result[name] = value;
  if (tests.size() > 1) result["test_errors"] = errors;
  if (is_generated) result["length"] = settings.test_length;
  result["rows"] = settings.test_rows;
  result.update(others);
  fmt::print("{}\n", result.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

void evaluate(const UseOptions& options) {
  const Model model = load_model(options);
  print_scores(model, test_sets(model.settings, options.data, options.seed),
               nlohmann::ordered_json::object());
}

}  // namespace catena::dnc_tool
