#pragma once

#include <catena/array/array.h>
#include <catena/static_graph/static_graph.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// peers/README.md defines the workloads.
namespace bench {

namespace ct = catena;

/// One thing to time.
struct Case {
  /// Returns the loss, or a kernel's result.
  std::function<ct::Array()> step;
  /// Appended to the workload's name.
  std::string suffix = {};
  /// The fewest steps in a sample.
  int min_steps = 1;
  /// How many operations a step makes, where the time of one is reported.
  std::int64_t operations = 0;
  /// How many bytes a step must read and write, where that bounds its speed.
  std::int64_t bytes = 0;
  /// What runs the step, in the static mode.
  std::optional<ct::StaticGraphBase> graph = {};
};

using Cases = std::vector<Case>;

struct Settings {
  /// Multiplies the length of the sequence, or the number of elements.
  std::int64_t scale = 1;
  /// Whether a step runs under `static_graph`.
  bool is_static = false;
  /// Whether the gradients are averaged over the ranks of `mpirun`. Only resnet18 heeds it.
  bool is_data_parallel = false;
};

using Step = std::function<ct::Variable(const ct::Variables& data)>;

/// The data are arguments of the step, so that a plan can fold none of them away.
Case case_of(const Settings& settings, Step step, ct::Variables data);

/// For a new Training, which is an object that holds a model, its optimizer and its `data`.
template <class Training, class... Arguments>
Case case_of(const Settings& settings, const Arguments&... arguments) {
  const auto training = std::make_shared<Training>(arguments...);
  return case_of(
      settings, [training](const ct::Variables& data) { return training->step(data); },
      training->data);
}

struct Workload {
  std::string_view name;
  Cases (*make)(const Settings& settings);
  /// Whether it heeds `Settings::scale`.
  bool scales = false;
  /// Whether it heeds `Settings::is_static`.
  bool has_plan = true;
  /// Whether it runs when none is named.
  bool is_default = true;
};

std::span<const Workload> all_workloads();
/// Throws std::invalid_argument for a name that no workload has.
const Workload& find_workload(std::string_view name);

Cases ops(const Settings& settings);
Cases mlp(const Settings& settings);
Cases dnc(const Settings& settings);
Cases dnc_link(const Settings& settings);
Cases dnc_small(const Settings& settings);
Cases tree(const Settings& settings);
Cases pinn(const Settings& settings);
Cases lstm(const Settings& settings);
Cases resnet18(const Settings& settings);
Cases gpt(const Settings& settings);
Cases kernels(const Settings& settings);
Cases bandwidth(const Settings& settings);

/// What the output's `check` holds for one step: the mean absolute value of its result.
double check_value(const ct::Array& result);

}  // namespace bench
