#include "model.h"

#include <algorithm>
#include <cmath>

namespace catena::dnc_tool {
namespace {

/// A graph whose states would take more than this is cut into segments.
constexpr double kMostStateBytes = 256e6;
constexpr std::size_t kScoredAtOnce = 64;

}  // namespace

Batch::Batch(std::span<const Episode> episodes, Target kind) {
  std::vector<Arrays> examples;
  for (const Episode& episode : episodes) {
    examples.push_back({episode.input, episode.target});
    lengths.push_back(episode.length());
  }
  const Scalar nothing_due = kind == Target::numbers ? Scalar(NAN) : Scalar(-1);
  const Arrays padded = concat_examples(examples, {.padding = {0, nothing_due}});
  input = swapaxes(padded[0], 0, 1).copy().to(config().device);
  target = swapaxes(padded[1], 0, 1).copy().to(config().device);
}

Model::Model(const Settings& given)
    : settings(given),
      dnc_(add("dnc", DNC(given.embedding > 0 ? given.embedding : given.inputs, given.outputs,
                          given.dnc))) {
  if (given.embedding > 0) embed_ = &add("embed", EmbedID(given.inputs, given.embedding));
}

Model Model::load(const std::string& path) {
  Settings saved;
  Snapshot().add("settings", saved).load(path);
  Model model(saved);
  Snapshot().add("model", model).load(path);
  return model;
}

void Model::save(const std::string& path) {
  Snapshot().add("settings", settings).add("model", *this).save(path);
}

Variable Model::encode(const Array& input) const {
  return embed_ != nullptr ? (*embed_)(input) : Variable(input);
}

Variable Model::operator()(const Batch& batch, std::int64_t rows) const {
  const DNCState first = dnc_.initial_state(std::ssize(batch.lengths), rows);
  const auto steps = static_cast<double>(batch.input.shape()[0]);
  // A step's other values take about as much as its memory.
  const std::int64_t values =
      2 * first.memory.size() + (first.links.defined() ? first.links.size() : 0);
  double bytes = 0;
  for (const std::int64_t length : batch.lengths) {
    bytes += 1.0 * sizeof(float) * length * values / batch.lengths.size();
  }
  const std::int64_t segment = bytes > kMostStateBytes ? std::lround(std::sqrt(steps)) : 0;
  return dnc_(first, encode(batch.input), {.lengths = batch.lengths, .segment = segment}).y;
}

DNCTrace Model::trace(const Episode& episode, std::int64_t rows) const {
  return dnc_.trace(dnc_.initial_state(1, rows),
                    encode(expand_dims(episode.input, 1).to(device())));
}

Variable Model::loss(const Variable& y, const Batch& batch) const {
  if (settings.target == Target::bits) return sigmoid_cross_entropy(y, batch.target);
  if (settings.target == Target::classes) {
    return softmax_cross_entropy(y.reshape({batch.target.size(), -1}), batch.target.reshape({-1}));
  }
  const Array is_due = isfinite(batch.target);
  const Array count = sum(is_due).astype(float32);
  return sum(square(where(is_due, y - batch.target, 0))) / where(count == 0, 1, count);
}

Array Model::decide(const Array& y) const {
  if (settings.target == Target::numbers) return y;
  if (settings.target == Target::bits) return (y >= 0).astype(int32);
  Shape by_group = y.shape();
  by_group[y.ndim() - 1] = settings.groups;
  by_group.push_back(settings.outputs / settings.groups);
  return argmax(y.reshape(by_group), -1);
}

double Score::count(const Model& model, const Variable& y, const Batch& batch) {
  const auto no_graph = no_backprop_mode();
  const double before = items;
  if (model.settings.target == Target::numbers) {
    items += sum(isfinite(batch.target)).item();
  } else {
    const Array is_due = batch.target >= 0;
    const auto by_sequence = [](const Array& marks) { return sum(marks, 2).T().to_vector<int>(); };
    const std::vector<int> due = by_sequence(is_due);
    const std::vector<int> wrong =
        by_sequence((model.decide(y.array()) != batch.target).astype(int32) * is_due.astype(int32));
    bool has_failed = false;
    for (std::size_t at = 0; at < due.size(); ++at) {
      if (due[at] != 0 && (at % y.shape()[0] == 0 || due[at - 1] == 0)) {
        ++answers;
        has_failed = false;
      }
      if (wrong[at] != 0 && !std::exchange(has_failed, true)) ++wrong_answers;
      items += due[at];
      wrong_items += wrong[at];
    }
  }
  return items - before;
}

Attempt attempt(const Model& model, const Episodes& episodes) {
  const Batch batch(episodes, model.settings.target);
  const Variable y = model(batch, model.settings.rows);
  Score own;
  own.count(model, y, batch);
  return {model.loss(y, batch), own};
}

Score score(const Model& model, Episodes episodes) {
  const auto no_graph = no_backprop_mode();
  const auto test_mode = using_config(&Config::train, false);
  std::ranges::stable_sort(episodes, std::greater(), &Episode::length);
  Score total;
  for (std::size_t first = 0; first < episodes.size(); first += kScoredAtOnce) {
    const std::size_t count = std::min(kScoredAtOnce, episodes.size() - first);
    const Batch batch({&episodes[first], count}, model.settings.target);
    const Variable y = model(batch, model.settings.test_rows);
    const double due = total.count(model, y, batch);
    total.total_loss += model.loss(y, batch).item() * due;
  }
  return total;
}

}  // namespace catena::dnc_tool
