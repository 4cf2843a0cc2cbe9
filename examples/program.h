#pragma once

#include <catena/distributed.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ct = catena;

/// What the examples share: the flags --seed, --device, --out and --resume, and how a run looks.
class Program {
 public:
  explicit Program(const std::string& description);
  ~Program();

  /// The value that it has now is the default.
  void option(const std::string& flag, int& count, const std::string& help, int least = 1);
  void option(const std::string& flag, double& number, const std::string& help);
  void option(const std::string& flag, std::string& text, const std::string& help,
              const std::vector<std::string>& choices = {});
  void required(const std::string& flag, std::string& text, const std::string& help);
  /// For a body that trains on all ranks of `mpirun`, each of which then gets its own GPU.
  void allow_ranks(const std::string& help);

  /// Reads the flags, and calls `body` on the device, with the seed set. Returns the exit status.
  int run(int argc, char** argv, const std::function<void()>& body);

  /// Runs the trainer with a table and a progress bar, from a snapshot if --resume says so. Returns
  /// the seconds that training took.
  double train(ct::Trainer& trainer) const;

  const std::string& out() const { return out_; }
  /// Of a file in that folder, which it makes.
  std::string path(const std::string& name) const;

 private:
  struct Flags;
  std::unique_ptr<Flags> flags_;
  std::string out_ = "result";
  bool resume_ = false;
  bool allows_ranks_ = false;
  int rank_ = 0;
};

/// The text of the file in the folder, or of its gzipped form.
std::string read_text(const std::string& folder, const std::string& name);

/// Prints the last line of an example's output, as JSON.
void print_results(const ct::Observation& results);
