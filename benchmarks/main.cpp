// Times the workloads and prints a JSON line for each, as the programs in peers/ do.

#include <catena/core/runtime.h>
#include <catena/io/profiler.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "benchmarks/measure.h"
#include "benchmarks/workload.h"

namespace bench {
namespace {

using Json = nlohmann::ordered_json;

// The cases of one workload share the budget, down to this many seconds each.
constexpr double kMinSharedBudget = 0.2;

struct Options {
  std::vector<std::string> workloads;
  std::string mode = "eager";
  std::string device = "cpu";
  std::string tf32 = "on";
  int threads = ct::num_threads();
  double budget = 2;
  bool in_process = false;
  bool shows_plan = false;
  bool profiles = false;
  Settings settings;
};

double six_digits(double value) {
  std::ostringstream text;
  text << value;
  return std::stod(text.str());
}

void report(const Options& options, const std::string& workload, const Json& fields) {
  Json line = {{"peer", "catena"},
               {"mode", options.mode},
               {"device", options.device},
               {"threads", options.threads},
               {"workload", workload}};
  line.update(fields);
  if (options.settings.scale != 1) line["scale"] = options.settings.scale;
  line["vector_isa"] = ct::instruction_set();
  line["version"] = ct::version();
  std::cout << line << std::endl;
}

Json fields_of(const Case& work, const Measurement& measured) {
  Json fields = {{"seconds", six_digits(measured.seconds)},
                 {"min_seconds", six_digits(measured.min_seconds)},
                 {"compile_seconds", std::round(measured.compile_seconds * 1000) / 1000},
                 {"peak_rss_mb", std::lround(measured.peak_rss_mb)},
                 {"rss_growth_mb", std::lround(measured.rss_growth_mb)}};
  for (const double value : measured.check) fields["check"].push_back(six_digits(value));
  if (work.operations != 0) {
    fields["ns_per_op"] = six_digits(measured.seconds * 1e9 / work.operations);
  }
  if (work.bytes != 0) fields["bytes"] = work.bytes;
  if (work.graph) {
    const ct::StaticGraphStatistics plan = work.graph->statistics();
    fields.update({{"plan_seconds", std::round(plan.seconds_to_plan * 1000) / 1000},
                   {"launches", plan.launches},
                   {"tasks", plan.tasks},
                   {"arena_bytes", plan.arena_bytes},
                   {"eager_bytes", plan.eager_bytes}});
  }
  if (const ct::Device device = ct::config().device; !device.is_cpu()) {
    fields["peak_device_mb"] = ct::memory_statistics(device).peak_in_use >> 20;
    fields["tf32"] = ct::config().tf32;
    fields["card"] = ct::device_name();
  }
  return fields;
}

std::string profile_of(const Case& work) {
  const ct::Profiler profiler;
  work.step();
  return profiler.table();
}

bool run_here(const Workload& workload, const Options& options) {
  std::string name(workload.name);
  try {
    ct::set_num_threads(options.threads);
    ct::config().device = options.device;
    ct::config().tf32 = options.tf32 == "on";
    const Cases cases = workload.make(options.settings);
    const double budget = cases.size() == 1
                              ? options.budget
                              : std::max(options.budget / cases.size(), kMinSharedBudget);
    for (const Case& work : cases) {
      name = std::string(workload.name) + work.suffix;
      report(options, name, fields_of(work, measure(work, budget)));
      if (options.shows_plan && work.graph) std::cerr << work.graph->plan();
      if (options.profiles) std::cerr << profile_of(work);
    }
    return true;
  } catch (const std::exception& error) {
    report(options, name, {{"error", error.what()}});
    return false;
  }
}

// A process of its own gives a workload its own peak memory, and contains a crash.
bool run_in_child(const Workload& workload, const Options& options) {
  const pid_t child = fork();
  if (child == 0) std::exit(run_here(workload, options) ? EXIT_SUCCESS : EXIT_FAILURE);
  int status = 0;
  const bool ran = child > 0 && waitpid(child, &status, 0) == child;
  if (ran && WIFEXITED(status)) return WEXITSTATUS(status) == EXIT_SUCCESS;
  report(options, std::string(workload.name),
         {{"error", ran ? strsignal(WTERMSIG(status)) : std::strerror(errno)}});
  return false;
}

std::vector<Workload> chosen_workloads(const Options& options) {
  const auto misfit = [&](const Workload& each) -> std::string {
    if (!each.scales && options.settings.scale != 1) return "--scale";
    return !each.has_plan && options.settings.is_static ? "--mode static" : "";
  };
  std::vector<Workload> chosen;
  for (const std::string& name : options.workloads) {
    chosen.push_back(find_workload(name));
    if (std::string option = misfit(chosen.back()); !option.empty()) {
      throw std::invalid_argument(option.append(" does not apply to ").append(name));
    }
  }
  if (chosen.empty()) {
    std::ranges::copy_if(all_workloads(), std::back_inserter(chosen), [&](const Workload& each) {
      return each.is_default && misfit(each).empty();
    });
  }
  return chosen;
}

void add_options(CLI::App& app, Options& options) {
  std::string names = "By default all but the last:";
  for (const Workload& workload : all_workloads()) names.append(" ").append(workload.name);
  app.option_defaults()->always_capture_default();
  app.add_option("workload", options.workloads, names)->default_str("");
  app.add_option("--mode", options.mode, "How a step runs")
      ->check(CLI::IsMember({"eager", "static"}));
  app.add_option("--device", options.device, "Where it runs: cpu, cuda or cuda:N");
  app.add_option("--tf32", options.tf32, "Whether a GPU's float32 products may use TF32")
      ->check(CLI::IsMember({"on", "off"}));
  app.add_option("--threads", options.threads, "Threads of one operation")
      ->check(CLI::Range(1, 1024));
  app.add_option("--budget", options.budget, "Seconds of timed steps for each workload")
      ->check(CLI::Range(0.0, 86400.0));
  app.add_option("--scale", options.settings.scale,
                 "Multiplies the sequence length (ops, dnc, dnc_small) or the elements (kernels)")
      ->check(CLI::Range(1, 10000));
  app.add_flag("--plan", options.shows_plan,
               "Print each plan of the static mode to standard error");
  app.add_flag("--profile", options.profiles, "Print a profile of one more step to standard error");
  app.add_flag("--in-process", options.in_process, "Start no child processes, for profilers");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::Options options;
  CLI::App app("Times the workloads of benchmarks/peers/README.md, a JSON line for each.", "bench");
  bench::add_options(app, options);
  CLI11_PARSE(app, argc, argv);
  options.settings.is_static = options.mode == "static";

  try {
    const auto run = options.in_process ? bench::run_here : bench::run_in_child;
    bool succeeded = true;
    for (const bench::Workload& workload : chosen_workloads(options)) {
      succeeded &= run(workload, options);
    }
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    return 2;
  }
}
