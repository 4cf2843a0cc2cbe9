#include "benchmarks/workload.h"

#include <catena/array/arithmetic.h>
#include <catena/array/reduction.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace bench {

std::span<const Workload> all_workloads() {
  static constexpr std::array kWorkloads{
      Workload{.name = "ops", .make = ops, .scales = true},
      Workload{.name = "mlp", .make = mlp},
      Workload{.name = "dnc", .make = dnc, .scales = true},
      Workload{.name = "dnc_link", .make = dnc_link, .scales = true},
      Workload{.name = "dnc_small", .make = dnc_small, .scales = true},
      Workload{.name = "tree", .make = tree, .has_plan = false},
      Workload{.name = "pinn", .make = pinn},
      Workload{.name = "lstm", .make = lstm},
      Workload{.name = "resnet18", .make = resnet18},
      Workload{.name = "gpt", .make = gpt},
      Workload{.name = "kernels", .make = kernels, .scales = true, .has_plan = false},
      Workload{.name = "bandwidth", .make = bandwidth, .has_plan = false, .is_default = false},
  };
  return kWorkloads;
}

const Workload& find_workload(std::string_view name) {
  std::string known;
  for (const Workload& workload : all_workloads()) {
    if (workload.name == name) return workload;
    known.append(" ").append(workload.name);
  }
  throw std::invalid_argument("there is no workload '" + std::string(name) + "', only" + known);
}

Case case_of(const Settings& settings, Step step, ct::Variables data) {
  if (!settings.is_static) {
    return {
        .step = [step = std::move(step), data = std::move(data)] { return step(data).array(); }};
  }
  const auto graph = ct::static_graph(std::move(step));
  return {.step = [graph, data = std::move(data)] { return graph(data).array(); }, .graph = graph};
}

double check_value(const ct::Array& result) { return mean(abs(result)).item(); }

}  // namespace bench
