#include "distributed/launch.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdio>

namespace catena::test {

Finished mpirun(int ranks, const std::string& command) {
  const std::string line = fmt::format("timeout 60 {}/scripts/lib/mpirun-locally {} {} 2>&1",
                                       CATENA_SOURCE_DIR, ranks, command);
  std::FILE* pipe = popen(line.c_str(), "r");
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

}  // namespace catena::test
