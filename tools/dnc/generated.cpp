#include "generated.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace catena::dnc_tool {
namespace {

constexpr int kBits = 8;
constexpr int kMostRepeats = 4;
constexpr int kVectorsOfItem = 3;
constexpr int kDigits = 3;
constexpr int kLabels = 1000;
/// A source, an edge and a destination.
constexpr int kGraphDigits = 3 * kDigits;
constexpr int kQueryFlag = 10 * kGraphDigits;
constexpr int kAnswerFlag = kQueryFlag + 1;

using Bits = std::vector<int>;

/// An episode, step by step.
class Script {
 public:
  Script(std::int64_t inputs, std::int64_t targets) : inputs_(inputs), targets_(targets) {}

  /// Adds a step whose input starts with these bits, and returns that input.
  float* show(const Bits& bits = {}) {
    target_.insert(target_.end(), targets_, -1);
    float* step = &*input_.insert(input_.end(), inputs_, 0);
    std::ranges::copy(bits, step);
    return step;
  }

  float* ask(const std::vector<int>& answer) {
    float* step = show();
    std::ranges::copy(answer, target_.end() - targets_);
    return step;
  }

  Episode finish() const {
    const auto on_host = using_device(Device());
    return {array(input_).reshape({-1, inputs_}), array(target_).reshape({-1, targets_})};
  }

 private:
  std::int64_t inputs_, targets_;
  std::vector<float> input_;
  std::vector<int> target_;
};

std::vector<Bits> random_vectors(Draws& draws, std::int64_t count) {
  std::vector<Bits> vectors(count, Bits(kBits));
  for (Bits& bits : vectors) {
    for (int& bit : bits) bit = static_cast<int>(draws.between(0, 1));
  }
  return vectors;
}

/// The vectors, a mark, and then they are due.
Episode copy_episode(Draws& draws, std::int64_t length) {
  Script script(kBits + 1, kBits);
  const std::vector<Bits> vectors = random_vectors(draws, length);
  for (const Bits& bits : vectors) script.show(bits);
  script.show()[kBits] = 1;
  for (const Bits& bits : vectors) script.ask(bits);
  return script.finish();
}

/// The mark has the number of repeats beside it, and after them an extra output marks the end.
Episode repeat_copy_episode(Draws& draws, std::int64_t length) {
  Script script(kBits + 2, kBits + 1);
  std::vector<Bits> vectors = random_vectors(draws, length);
  const std::int64_t repeats = draws.between(1, kMostRepeats);
  for (const Bits& bits : vectors) script.show(bits);
  float* mark = script.show();
  mark[kBits] = 1;
  mark[kBits + 1] = static_cast<float>(repeats) / 2;
  for (Bits& bits : vectors) bits.push_back(0);
  for (std::int64_t step = 0; step < repeats * length; ++step) script.ask(vectors[step % length]);
  Bits end(kBits + 1);
  end.back() = 1;
  script.ask(end);
  return script.finish();
}

/// Items of three vectors, and then one of them between marks. The item after it is due.
Episode recall_episode(Draws& draws, std::int64_t length) {
  Script script(kBits + 2, kBits);
  const std::int64_t items = std::max<std::int64_t>(length, 2);
  const std::vector<Bits> vectors = random_vectors(draws, items * kVectorsOfItem);
  const auto show_item = [&](std::int64_t item, int mark) {
    script.show()[mark] = 1;
    for (int k = 0; k < kVectorsOfItem; ++k) script.show(vectors[item * kVectorsOfItem + k]);
  };
  for (std::int64_t item = 0; item < items; ++item) show_item(item, kBits);
  const std::int64_t query = draws.between(0, items - 2);
  show_item(query, kBits + 1);
  script.show()[kBits + 1] = 1;
  for (int k = 0; k < kVectorsOfItem; ++k) script.ask(vectors[(query + 1) * kVectorsOfItem + k]);
  return script.finish();
}

/// The labels of a source, an edge and a destination. One that is negative is left blank.
using Triple = std::array<int, 3>;

std::vector<int> digits_of(const Triple& triple) {
  std::vector<int> digits;
  for (const int label : triple) {
    for (const int unit : {100, 10, 1}) digits.push_back(label < 0 ? -1 : label / unit % 10);
  }
  return digits;
}

std::vector<int> shuffled_numbers(Draws& draws, std::int64_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  draws.shuffle(numbers);
  return numbers;
}

/// The edges that leave each node, which have different labels. The graph grows with the path, from
/// 3 to 10 nodes for one edge to 10 to 40 for twenty.
std::vector<std::vector<Triple>> random_graph(Draws& draws, std::int64_t length) {
  const std::int64_t growth = std::min<std::int64_t>(length - 1, 19);
  const std::int64_t nodes = draws.between(3 + growth * 7 / 19, 10 + growth * 30 / 19);
  const std::vector<int> edge_labels = shuffled_numbers(draws, kLabels);
  std::vector<std::vector<Triple>> graph(nodes);
  for (int node = 0; node < nodes; ++node) {
    std::vector<int> others = shuffled_numbers(draws, nodes);
    std::erase(others, node);
    const std::vector<int> picks = shuffled_numbers(draws, nodes);
    const std::int64_t degree = std::min(draws.between(2, 4), nodes - 1);
    for (int k = 0; k < degree; ++k)
      graph[node].push_back({node, edge_labels[picks[k]], others[k]});
  }
  return graph;
}

/// The edges in any order, then a start and the labels of a path, and then its triples are due.
Episode graph_episode(Draws& draws, std::int64_t length) {
  const std::vector<std::vector<Triple>> graph = random_graph(draws, length);
  const std::vector<int> names = shuffled_numbers(draws, kLabels);
  const auto named = [&](const Triple& edge) {
    return Triple{names[edge[0]], edge[1], names[edge[2]]};
  };
  Script script(kAnswerFlag + 1, kGraphDigits);
  const auto show = [&](const Triple& triple) {
    float* step = script.show();
    for (int place = 0; const int digit : digits_of(triple)) {
      if (digit >= 0) step[10 * place + digit] = 1;
      ++place;
    }
    return step;
  };

  std::vector<Triple> edges;
  for (const auto& leaving : graph) edges.insert(edges.end(), leaving.begin(), leaving.end());
  draws.shuffle(edges);
  for (const Triple& edge : edges) show(named(edge));
  std::vector<Triple> path;
  for (std::int64_t node = draws.between(0, std::ssize(graph) - 1); std::ssize(path) < length;) {
    const Triple& edge = graph[node][draws.between(0, std::ssize(graph[node]) - 1)];
    show({path.empty() ? names[edge[0]] : -1, edge[1], -1})[kQueryFlag] = 1;
    path.push_back(named(edge));
    node = edge[2];
  }
  for (const Triple& edge : path) script.ask(digits_of(edge))[kAnswerFlag] = 1;
  return script.finish();
}

Settings bit_task(std::int64_t inputs, std::int64_t outputs, std::int64_t length,
                  std::int64_t rows) {
  Settings settings;
  settings.inputs = inputs;
  settings.outputs = outputs;
  settings.length = length;
  settings.rows = rows;
  return settings;
}

Settings copy_settings() {
  Settings settings = bit_task(kBits + 1, kBits, 10, 16);
  settings.test_length = 40;
  settings.test_rows = 64;
  return settings;
}

Settings repeat_copy_settings() { return bit_task(kBits + 2, kBits + 1, 8, 16); }

Settings recall_settings() {
  Settings settings = bit_task(kBits + 2, kBits, 6, 32);
  settings.dnc.memory_width = 32;
  settings.dnc.layer_normalization = true;
  return settings;
}

Settings graph_settings() {
  Settings settings = bit_task(kAnswerFlag + 1, kQueryFlag, 2, 64);
  settings.target = Target::classes;
  settings.groups = kGraphDigits;
  settings.dnc = {
      .hidden_size = 128, .memory_width = 64, .links = DNCLinks::none, .layer_normalization = true};
  return settings;
}

}  // namespace

std::span<const GeneratedTask> generated_tasks() {
  static constexpr std::array<GeneratedTask, 4> kTasks{{
      {"copy", "Repeat a sequence of bit vectors", 8, 5000, copy_settings, copy_episode},
      {"repeat-copy", "Repeat it up to four times", 5, 6000, repeat_copy_settings,
       repeat_copy_episode},
      {"recall", "Give the item that followed another", 2, 4000, recall_settings, recall_episode},
      {"graph", "Follow a path through a random graph", 1, 10000, graph_settings, graph_episode},
  }};
  return kTasks;
}

const GeneratedTask* find_generated(const std::string& name) {
  for (const GeneratedTask& task : generated_tasks()) {
    if (name == task.name) return &task;
  }
  return nullptr;
}

Episodes generate(const Settings& settings, std::int64_t count, std::uint64_t seed) {
  Draws draws(seed);
  Episodes episodes(count);
  for (Episode& episode : episodes) {
    episode = find_generated(settings.task)->make(draws, settings.test_length);
  }
  return episodes;
}

}  // namespace catena::dnc_tool
