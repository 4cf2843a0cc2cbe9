#include <catena/core/runtime.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <regex>
#include <string>

#include "conformance/runner/folder.h"
#include "conformance/runner/timing.h"

namespace {

bool report(const std::vector<conformance::Outcome>& outcomes) {
  std::size_t passed = 0;
  for (const auto& [id, verdict, reason] : outcomes) {
    if (verdict == conformance::Outcome::Verdict::passed) {
      ++passed;
    } else {
      std::cout << "FAIL " << id << ": " << reason << '\n';
    }
  }
  std::cout << "passed " << passed << " of " << outcomes.size() << '\n';
  return passed > 0 && passed == outcomes.size();
}

void answer_calls_with_times() {
  for (std::string line; std::getline(std::cin, line);) {
    conformance::Json answer;
    try {
      answer = conformance::time_function(conformance::Json::parse(line));
    } catch (const conformance::UnknownName&) {
      answer["error"] = "no binding";
    } catch (const std::exception& error) {
      answer["error"] = error.what();
    }
    std::cout << answer << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder;
  std::string only;
  std::string device = "cpu";
  bool timing = false;
  CLI::App app("Runs recorded cases through the C++ API, and prints those that fail.",
               "conformance");
  CLI::App* source = app.add_option_group("What to run")->require_option(1);
  source->add_option("folder", folder, "Searched for .jsonl and .jsonl.gz files")
      ->check(CLI::ExistingDirectory);
  source->add_flag("--time", timing,
                   "Time the calls on standard input on the CPU, for scripts/compare-functions");
  app.add_option("--only", only, "Run the cases whose id holds this regular expression");
  app.add_option("--device", device, "Where to run them: cpu, cuda or cuda:N");
  CLI11_PARSE(app, argc, argv);
  if (timing) {
    answer_calls_with_times();
    return 0;
  }

  try {
    const auto there = catena::using_device(device);
    catena::synchronize();  // a missing device is one error, not one for each case
    return report(conformance::replay_folder(folder, only)) ? 0 : 1;
  } catch (const std::regex_error& error) {
    std::cerr << "conformance: --only " << only << ": " << error.what() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "conformance: " << error.what() << '\n';
  }
  return 2;
}
