#include "program.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <filesystem>

struct Program::Flags : CLI::App {
  using CLI::App::App;
};

Program::Program(const std::string& description) : flags_(std::make_unique<Flags>(description)) {
  flags_->option_defaults()->always_capture_default();
}

Program::~Program() = default;

void Program::option(const std::string& flag, int& count, const std::string& help, int least) {
  flags_->add_option(flag, count, help)->check(CLI::Range(least, 100'000'000));
}

void Program::option(const std::string& flag, double& number, const std::string& help) {
  flags_->add_option(flag, number, help)->check(CLI::NonNegativeNumber);
}

void Program::option(const std::string& flag, std::string& text, const std::string& help,
                     const std::vector<std::string>& choices) {
  CLI::Option* added = flags_->add_option(flag, text, help);
  if (!choices.empty()) added->check(CLI::IsMember(choices));
}

void Program::required(const std::string& flag, std::string& text, const std::string& help) {
  flags_->add_option(flag, text, help)->required();
}

void Program::allow_ranks(const std::string& help) {
  allows_ranks_ = true;
  flags_->footer(help);
}

int Program::run(int argc, char** argv, const std::function<void()>& body) {
  std::uint32_t seed = 0;
  std::string device = "cpu";
  flags_->add_option("--seed", seed, "Of everything random");
  flags_->add_option("--device", device, "Where to compute: cpu, cuda or cuda:N");
  flags_->add_option("--out", out_, "The folder of the results, report.html and the snapshots");
  flags_->add_flag("--resume", resume_, "Go on from the newest snapshot in that folder");
  try {
    flags_->parse(argc, argv);
    if (allows_ranks_) {
      const ct::distributed::Communicator comm;
      rank_ = comm.rank();
      if (device == "cuda" && comm.size() > 1) device = to_string(comm.use_gpus());
    }
    const auto there = ct::using_device(device);
    ct::synchronize();  // refuses a missing device before any file is read
    ct::seed(seed);
    body();
    return 0;
  } catch (const CLI::Success& request) {
    return flags_->exit(request);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", std::filesystem::path(argv[0]).filename().c_str(),
                 error.what());
    return 1;
  }
}

double Program::train(ct::Trainer& trainer) const {
  trainer.extend(ct::FailOnNonNumber());
  trainer.extend(ct::PrintReport());
  trainer.extend(ct::ProgressBar());
  if (resume_ && !trainer.resume() && rank_ == 0)
    std::puts("There is no snapshot, so it starts afresh");
  return std::round(trainer.run().now().elapsed_time * 10) / 10;
}

std::string Program::path(const std::string& name) const {
  std::filesystem::create_directories(out_);
  return std::filesystem::path(out_) / name;
}

std::string read_text(const std::string& folder, const std::string& name) {
  const std::string plain = std::filesystem::path(folder) / name;
  const bool is_gzipped = !std::filesystem::exists(plain) && std::filesystem::exists(plain + ".gz");
  return ct::load_text(is_gzipped ? plain + ".gz" : plain);
}

void print_results(const ct::Observation& results) {
  const char* before = "{";
  for (const auto& [name, value] : results) {
    std::printf("%s\"%s\": ", std::exchange(before, ", "), name.c_str());
    std::isfinite(value) ? std::printf("%.7g", value) : std::printf("null");
  }
  std::puts("}");
}
