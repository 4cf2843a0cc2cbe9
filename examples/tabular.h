#pragma once

#include <catena/training.h>

#include <cstdint>
#include <string>
#include <vector>

namespace tabular {

namespace ct = catena;

/// All that prediction needs, and so all that the model file holds.
struct Model {
  bool classifies() const { return classes.size() > 0; }
  /// A new network that fits the encoders.
  ct::Sequential make_network() const;
  /// All but the network, whose shape depends on these.
  void serialize(ct::Serializer& state);

  std::string label;
  /// The training table's column names, each ended by a null, for new rows without a header.
  std::string names;
  /// Likewise what --missing named in training, for new rows that are read without it.
  std::string missing;
  ct::FeatureEncoder features;
  /// None for regression, where the network gives the label's standard score.
  ct::Categories classes;
  double mean = 0;
  double deviation = 1;
  ct::Sequential network;
};

void save(const std::string& path, Model& model);
Model load(const std::string& path);

struct TrainOptions {
  std::string label;
  /// "classification", "regression", or empty to go by the label's values.
  std::string task;
  ct::FeatureOptions features;
  double validation = 0.2;
  int epochs = 300;
  int patience = 20;
  std::string out = "result";
  bool resume = false;
};

struct Trained {
  /// As it was at its best on the validation rows.
  Model model;
  std::int64_t training_rows = 0;
  std::int64_t validation_rows = 0;
  std::int64_t epochs = 0;
  /// On those rows: the accuracy, or the root of the mean squared error.
  double score = 0;
};

Trained train(const ct::Table& table, const TrainOptions& options);

/// The rows, with the prediction and, for a class, its probability.
ct::Table predict(const Model& model, ct::Table rows);

/// To and from a list in which each name is ended by a null.
std::string joined(const std::vector<std::string>& names);
std::vector<std::string> split_names(const std::string& list);

/// Prints each on a line of its own.
void say(const std::vector<std::string>& notes);

}  // namespace tabular
