#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/expect.h"
#include "support/scratch.h"

namespace catena::test {

struct CommandOutcome {
  /// -1 if a signal ended it.
  int status;
  std::string out;
  std::string err;
};

/// Runs the `catena` program in the scratch folder.
class CommandTest : public ScratchTest {
 protected:
  using Words = std::vector<std::string>;

  CommandOutcome run(const Words& arguments, const std::string& out_path = "") const;

  /// Expects success, and returns the notes on standard error.
  std::string notes_of(const Words& arguments) const;
  /// Expects success, and returns standard output.
  std::string output_of(const Words& arguments) const;
  /// What `inspect --json` prints.
  nlohmann::json inspected(const std::string& file, Words flags = {}) const;

  /// Status 1, no output, and one line on standard error that holds the words.
  Verdict is_refused(const Words& arguments, const Words& words = {}) const;
};

}  // namespace catena::test
