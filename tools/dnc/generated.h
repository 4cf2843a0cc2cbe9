#pragma once

#include "draws.h"
#include "model.h"

// The tasks that make their own episodes. A length says how hard one is: the vectors to copy, the
// items to recall, or the edges of a path.
namespace catena::dnc_tool {

struct GeneratedTask {
  const char* name;
  const char* description;
  /// Of the first lesson.
  std::int64_t first_length;
  /// Its defaults.
  std::int64_t updates;
  Settings (*settings)();
  Episode (*make)(Draws& draws, std::int64_t length);
};

std::span<const GeneratedTask> generated_tasks();
/// Null for a task that reads its episodes.
const GeneratedTask* find_generated(const std::string& name);

/// Of the settings' `test_length`.
Episodes generate(const Settings& settings, std::int64_t count, std::uint64_t seed);

}  // namespace catena::dnc_tool
