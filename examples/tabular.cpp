// Trains on any CSV or TSV table, saves the model, and predicts for new rows. See docs/tables.md.

#include "tabular.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tools/table_flags.h"

namespace tabular {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

struct Flags {
  std::string file;
  std::string new_rows;
  std::string model;
  std::string output;
  std::string device = "cpu";
  std::uint32_t seed = 0;
  TrainOptions training;
  ct::TableOptions reading;
};

void add_flags(CLI::App& app, Flags& flags) {
  TrainOptions& training = flags.training;
  auto* file = app.add_option("FILE", flags.file, "The table to train on");
  file->needs(app.add_option("--label", training.label, "The column to predict"));
  app.add_option("--predict", flags.new_rows, "A table of rows to predict for");
  app.add_option("--model", flags.model, "The model file; by default OUT/model.npz");
  app.add_option("--output", flags.output, "The predictions; by default OUT/predictions.csv");
  app.add_option("--task", training.task, "By default it goes by the label's values")
      ->check(CLI::IsMember({"classification", "regression"}));
  const auto add_columns = [&](const char* flag, std::vector<std::string>& names, const char* as) {
    app.add_option(flag, names, std::string("A column to ") + as + "; may be repeated")
        ->allow_extra_args(false);
  };
  add_columns("--ignore", training.features.ignore, "leave out");
  add_columns("--categorical", training.features.categorical, "take as categories");
  add_columns("--numeric", training.features.numeric, "take as numbers");
  app.add_flag("--merge-spellings", training.features.merge_spellings, "Take Yes and yes. as one");
  app.add_flag("--resume", training.resume, "Go on from the newest snapshot in OUT")->needs(file);
  ct::command::add_table_flags(app, flags.reading);

  app.option_defaults()->always_capture_default();
  const CLI::Range count(1, 1'000'000);
  app.add_option("--out", training.out, "The folder of the log, report.html and the snapshots");
  app.add_option("--epochs", training.epochs, "The most passes over the rows")->check(count);
  app.add_option("--patience", training.patience, "Epochs without a gain before it stops")
      ->check(count);
  app.add_option("--validation", training.validation, "The share of the rows to hold out")
      ->check(CLI::Range(0.001, 0.9));
  app.add_option("--seed", flags.seed, "The seed of the split, the weights and the order");
  app.add_option("--device", flags.device, "Where to compute: cpu, cuda or cuda:N");
}

/// Finds a bad place for a result before any time goes into training.
void prepare_output(const std::string& path, const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (!other.empty() &&
        fs::weakly_canonical(fs::absolute(path)) == fs::weakly_canonical(fs::absolute(other))) {
      throw ct::FileError(path + " would be overwritten; give another --model or --output");
    }
  }
  if (fs::is_directory(path)) throw ct::FileError(path + " is a folder, not a file");
  fs::create_directories(fs::absolute(path).parent_path());
}

ct::Table read_table(const std::string& path, const ct::TableOptions& options) {
  ct::Table table = ct::load_table(path, options);
  for (const std::string& note : table.notes()) say({std::string(path).append(": ").append(note)});
  return table;
}

Model train_and_save(const ct::Table& table, const Flags& flags, Json& result) {
  prepare_output(flags.model, {flags.file, flags.new_rows});
  ct::seed(flags.seed);
  Trained run = train(table, flags.training);
  if (flags.reading.missing) run.model.missing = joined(*flags.reading.missing);
  save(flags.model, run.model);
  result[run.model.classifies() ? "validation_accuracy" : "validation_rmse"] = run.score;
  result["training_rows"] = run.training_rows;
  result["validation_rows"] = run.validation_rows;
  result["epochs"] = run.epochs;
  return std::move(run.model);
}

void run(Flags& flags) {
  const bool trains = !flags.file.empty();
  const bool predicts = !flags.new_rows.empty();
  if (!trains && !predicts) {
    throw ct::ValueError("give FILE --label COLUMN, or --predict; see --help");
  }
  if (flags.model.empty()) flags.model = fs::path(flags.training.out) / "model.npz";
  if (flags.output.empty()) flags.output = fs::path(flags.training.out) / "predictions.csv";
  const auto there = ct::using_device(flags.device);
  ct::synchronize();  // refuses a missing device before any file is read

  if (predicts) prepare_output(flags.output, {flags.file, flags.new_rows, flags.model});
  const ct::Table table = trains ? read_table(flags.file, flags.reading) : ct::Table();
  std::optional<Model> saved;
  if (trains) {
    // Those were lines of FILE.
    flags.reading.drop_lines.clear();
    flags.reading.skip.reset();
  } else if (!saved.emplace(load(flags.model)).missing.empty() && !flags.reading.missing) {
    flags.reading.missing = split_names(saved->missing);
  }
  const ct::Table rows = predicts ? read_table(flags.new_rows, flags.reading) : ct::Table();

  Json result;
  const Model model = trains ? train_and_save(table, flags, result) : std::move(*saved);
  result["task"] = model.classifies() ? "classification" : "regression";
  result["label"] = model.label;
  if (model.classifies()) result["classes"] = model.classes.names();
  result["model"] = flags.model;
  if (predicts) {
    ct::save_table(flags.output, predict(model, rows));
    result["predicted_rows"] = rows.rows();
    result["predictions"] = flags.output;
  }
  std::puts(result.dump(-1, ' ', true, Json::error_handler_t::replace).c_str());
}

std::string one_line(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' '; }, '?');
  return text;
}

}  // namespace

void say(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) std::printf("Note: %s.\n", one_line(note).c_str());
}

}  // namespace tabular

int main(int argc, char** argv) try {
  CLI::App app("Trains on a CSV or TSV table, saves the model, and predicts for new rows.");
  tabular::Flags flags;
  tabular::add_flags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  tabular::run(flags);
} catch (const std::exception& error) {
  std::fprintf(stderr, "tabular: %s\n", tabular::one_line(error.what()).c_str());
  return 1;
}
