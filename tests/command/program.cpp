#include "command/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace catena::test {

CommandOutcome CommandTest::run(const Words& arguments, const std::string& out_path) const {
  Words words{CATENA_BIN_DIR "/catena"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> argv(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();

  const std::string out = write("", ".out");
  const std::string err = write("", ".err");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO,
                                   (out_path.empty() ? out : out_path).c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), argv[0]);
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, bytes_of(out), bytes_of(err)};
}

std::string CommandTest::notes_of(const Words& arguments) const {
  const CommandOutcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.err;
}

std::string CommandTest::output_of(const Words& arguments) const {
  const CommandOutcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

nlohmann::json CommandTest::inspected(const std::string& file, Words flags) const {
  flags.insert(flags.begin(), {"inspect", "--json"});
  flags.push_back(file);
  return nlohmann::json::parse(output_of(flags));
}

Verdict CommandTest::is_refused(const Words& arguments, const Words& words) const {
  const auto [status, out, err] = run(arguments);
  bool is_right = status == 1 && out.empty() && err.starts_with("catena: ") &&
                  err.find_first_of("\n\x1b") == err.size() - 1;
  for (const std::string& word : words) is_right &= err.find(word) != std::string::npos;
  return Verdict(is_right) << "status " << status << ", output \"" << out << "\", errors: " << err;
}

}  // namespace catena::test
