// The model, its file and its predictions.

#include <sstream>

#include "tabular.h"

namespace tabular {
namespace {

constexpr std::int64_t kHiddenUnits = 128;
constexpr std::int64_t kRowsAtOnce = 4096;

/// Rows without a header must have the training table's columns, with or without the label.
void name_columns(const Model& model, ct::Table& rows) {
  std::vector<std::string> names = split_names(model.names);
  if (rows.columns() + 1 == std::ssize(names)) std::erase(names, model.label);
  if (rows.columns() != std::ssize(names)) {
    throw ct::ValueError("the new rows have no header and " + std::to_string(rows.columns()) +
                         " columns, but the model was trained on " + std::to_string(names.size()) +
                         " with the label; if their first row is a header, give --header");
  }
  rows.set_header(names);
}

}  // namespace

std::string joined(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += name + '\0';
  return list;
}

std::vector<std::string> split_names(const std::string& list) {
  std::vector<std::string> names;
  std::istringstream text(list);
  for (std::string name; std::getline(text, name, '\0');) names.push_back(name);
  return names;
}

ct::Sequential Model::make_network() const {
  const auto drop = [](const ct::Variable& x) { return dropout(x, 0.1); };
  return {ct::Linear(features.size(), kHiddenUnits),
          ct::relu,
          drop,
          ct::Linear(kHiddenUnits, kHiddenUnits),
          ct::relu,
          ct::Linear(kHiddenUnits, classifies() ? classes.size() : 1)};
}

void Model::serialize(ct::Serializer& state) {
  state("label", label);
  state("names", names);
  state("missing", missing);
  state("features", features);
  state("classes", classes);
  state("mean", mean);
  state("deviation", deviation);
}

void save(const std::string& path, Model& model) {
  ct::Snapshot().add("table", model).add("network", model.network).save(path);
}

Model load(const std::string& path) {
  Model model;
  ct::Snapshot().add("table", model).load(path);
  model.network.extend(model.make_network());
  ct::Snapshot().add("network", model.network).load(path);
  return model;
}

ct::Table predict(const Model& model, ct::Table rows) {
  if (rows.header().empty()) name_columns(model, rows);
  const auto no_graph = ct::no_backprop_mode();
  const auto test_mode = ct::using_config(&ct::Config::train, false);
  const ct::Array x = model.features.encode(rows);
  say(model.features.surprises(rows));
  ct::Arrays parts;
  for (std::int64_t first = 0; first == 0 || first < rows.rows(); first += kRowsAtOnce) {
    parts.push_back(model.network(x[ct::slice(first, first + kRowsAtOnce)]).array());
  }
  const ct::Array y = concatenate(parts);

  const std::string name = "predicted " + model.label;
  if (model.classifies()) {
    rows.add_column(name, model.classes.decode(argmax(y, 1)));
    rows.add_column("probability", max(softmax(ct::Variable(y)).array(), 1));
  } else {
    rows.add_column(name,
                    y.reshape({rows.rows()}).astype(ct::float64) * model.deviation + model.mean);
  }
  return rows;
}

}  // namespace tabular
