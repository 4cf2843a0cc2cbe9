// From a table to a trained model.

#include <algorithm>
#include <cmath>
#include <set>

#include "tabular.h"

namespace tabular {
namespace {

using Rows = std::vector<std::int64_t>;

constexpr std::size_t kMostNumberedClasses = 20;
constexpr const char* kValidationLoss = "validation/main/loss";

ct::Table labelled_rows(const ct::Table& table, std::int64_t label) {
  Rows labelled;
  Rows others;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const ct::TableCell cell = table.cell(row, label);
    (cell.kind == ct::CellKind::missing || std::isinf(cell.number) ? others : labelled)
        .push_back(row);
  }
  if (!others.empty()) {
    say({"rows without a label are left out: " + std::to_string(others.size()) + ", from line " +
         std::to_string(table.line(others[0])) + " on. --missing sets what counts as none"});
  }
  if (labelled.empty()) throw ct::ValueError("there is no row with a label");
  return table.take(labelled);
}

/// Text, or a few whole numbers that repeat.
bool holds_classes(const ct::Table& table, const std::string& label) {
  if (!is_numeric(table, label)) return true;
  const auto values = table.to_array({label}, ct::float64).to_vector<double>();
  const std::set<double> distinct(values.begin(), values.end());
  return distinct.size() <=
             std::min(kMostNumberedClasses, std::max<std::size_t>(values.size() / 2, 2)) &&
         std::ranges::all_of(distinct, [](double value) { return value == std::trunc(value); });
}

ct::Categories find_classes(const ct::Table& table, const TrainOptions& options) {
  ct::Categories classes(table, options.label,
                         {.merge_spellings = options.features.merge_spellings});
  say(classes.notes());
  if (classes.size() < 2) throw ct::ValueError("the label has one value only");
  if (options.task.empty() && classes.size() > std::max<std::int64_t>(table.rows() / 2, 10)) {
    throw ct::ValueError("the label is text with " + std::to_string(classes.size()) +
                         " values in " + std::to_string(table.rows()) +
                         " rows; if those are classes, give --task classification");
  }
  return classes;
}

/// The rows to train and to validate on. Each group gives its share, but never its only row.
std::pair<Rows, Rows> split(const std::vector<int>& groups, double share) {
  Rows order = ct::permutation(std::ssize(groups)).to_vector<std::int64_t>();
  std::ranges::stable_sort(order, {}, [&](std::int64_t row) { return groups[row]; });
  Rows training;
  Rows validation;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const bool is_first = i == 0 || groups[order[i]] != groups[order[i - 1]];
    const bool is_due = validation.size() + 0.5 < share * (i + 1) || validation.empty();
    (is_due && !is_first ? validation : training).push_back(order[i]);
  }
  if (validation.empty()) throw ct::ValueError("there are too few rows to hold any out");
  return {training, validation};
}

ct::Array encode_label(const Model& model, const ct::Table& table) {
  if (model.classifies()) return model.classes.encode(table);
  const ct::Array values = table.to_array({model.label}, ct::float64);
  return ((values - model.mean) / model.deviation).astype(ct::float32);
}

/// Keeps a run from resuming on other rows, columns or labels.
struct Checksum {
  void serialize(ct::Serializer& state) const { state.expect("checksum", value); }
  std::int64_t value;
};

Checksum checksum_of(const ct::Arrays& arrays) {
  std::size_t hash = 0;
  for (const ct::Array& array : arrays) {
    const ct::Array host = array.to(ct::Device()).contiguous();
    const auto* bytes = static_cast<const char*>(host.raw_data());
    hash = hash * 31 + std::hash<std::string_view>()({bytes, host.size() * sizeof(float)});
  }
  return {static_cast<std::int64_t>(hash)};
}

/// Sets the model's network to the best one, and fills in the epochs and the score.
void fit(Trained& run, const ct::Table& training, const ct::Table& validation,
         const TrainOptions& options) {
  Model& model = run.model;
  const ct::Arrays seen = {model.features.encode(training), encode_label(model, training)};
  const ct::Arrays unseen = {model.features.encode(validation), encode_label(model, validation)};
  ct::SerialIterator batches(
      ct::TupleDataset(seen),
      std::min(training.rows(), std::clamp<std::int64_t>(training.rows() / 50, 16, 256)));
  ct::SerialIterator held_out(ct::TupleDataset(unseen), 1024, {.repeat = false, .shuffle = false});

  const ct::Sequential network = model.make_network();
  model.network.extend(model.make_network());
  const auto loss = [&](const ct::Array& x, const ct::Array& t) {
    const ct::Variable y = network(x);
    if (!model.classifies()) return mean_squared_error(y, t);
    report("accuracy", accuracy(y, t));
    return softmax_cross_entropy(y, t);
  };
  ct::Adam adam(network, {.weight_decay_rate = 1e-4});
  const auto step = ct::static_graph(
      [&](const ct::Array& x, const ct::Array& t) { return adam.minimize(loss(x, t)); });

  const ct::Trigger stalled = ct::early_stopping(kValidationLoss, {.patience = options.patience});
  ct::Trainer trainer(batches, step,
                      {.stop = ct::epochs(options.epochs) || stalled, .out = options.out});
  Checksum data = checksum_of({seen[0], seen[1], unseen[0], unseen[1]});
  trainer.keep("table_flags_and_seed", data);
  trainer.keep("main", adam);
  trainer.keep("best", model.network);
  trainer.extend(ct::Evaluator(held_out, loss));
  trainer.extend([&] { model.network.copy_params(network); }, ct::min_value(kValidationLoss));
  trainer.extend(ct::FailOnNonNumber());
  trainer.extend(ct::PrintReport());
  if (options.resume && !trainer.resume()) say({"there is no snapshot, so it starts afresh"});

  const std::vector<ct::LogEntry>& log = trainer.run().log();
  const auto& best = std::ranges::min_element(log, {}, [](const ct::LogEntry& entry) {
                       return entry.values.at(kValidationLoss);
                     })->values;
  run.epochs = batches.epoch();
  run.score = model.classifies() ? best.at("validation/main/accuracy")
                                 : std::sqrt(best.at(kValidationLoss)) * model.deviation;
}

}  // namespace

Trained train(const ct::Table& table, const TrainOptions& options) {
  Trained run;
  Model& model = run.model;
  const std::int64_t label = table.index(options.label);
  model.label = table.names()[label];
  model.names = joined(table.names());
  const ct::Table rows = labelled_rows(table, label);

  std::vector<int> groups(rows.rows());
  if (options.task.empty() ? holds_classes(rows, model.label) : options.task == "classification") {
    model.classes = find_classes(rows, options);
    groups = model.classes.encode(rows).to_vector<int>();
    say({"classifying into " + std::to_string(model.classes.size()) + " classes; see --task"});
  } else {
    say({"predicting a number; see --task"});
  }
  const auto [training_rows, validation_rows] = split(groups, options.validation);
  const ct::Table training = rows.take(training_rows);
  run.training_rows = std::ssize(training_rows);
  run.validation_rows = std::ssize(validation_rows);

  if (!model.classifies()) {
    const ct::Array values = training.to_array({model.label}, ct::float64);
    model.mean = mean(values).item();
    const ct::Array offsets = values - model.mean;
    const double deviation = std::sqrt(mean(offsets * offsets).item());
    model.deviation = deviation > 0 ? deviation : 1;
  }
  ct::FeatureOptions features = options.features;
  features.ignore.push_back(model.label);
  model.features = ct::FeatureEncoder(training, features);
  say(model.features.notes());
  fit(run, training, rows.take(validation_rows), options);
  return run;
}

}  // namespace tabular
