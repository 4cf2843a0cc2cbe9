#pragma once

#include <string>

namespace catena::test {

struct Finished {
  /// 124 if it had not ended after a minute.
  int status;
  /// Standard output and error together.
  std::string output;
};

/// Runs a command line on so many ranks of this machine, which talk through shared memory.
Finished mpirun(int ranks, const std::string& command);

}  // namespace catena::test
