#pragma once

#include <cstdint>

#include "catena/core/config.h"

namespace catena {

class FunctionWatcher;
class LaunchSink;
class Profile;
class Recomputation;
class StepRecording;

/// What the hot path needs of its thread, in one block that needs no initialisation at run time.
struct ThreadState {
  Config config;
  /// Takes this thread's launches in place of the back end.
  LaunchSink* sink = nullptr;
  /// The step that static_graph is recording here.
  StepRecording* step = nullptr;
  /// The function hooks, or null if there are none.
  FunctionWatcher* watcher = nullptr;
  /// The creation number of the newest graph node.
  std::uint64_t clock = 0;
  std::uint64_t next_storage_id = 0;
  /// The outermost composite function that is running, for debug mode.
  const char* composite = nullptr;
  bool in_backward = false;
  bool flushes_denormals = false;
  /// On whose behalf the thread launches, and whether for its gradient. See function_scope.h.
  bool function_is_backward = false;
  const char* function = nullptr;
  /// Where launches are reported, or null if no profiler is on.
  Profile* profile = nullptr;
  /// The innermost function that `forget` is running.
  Recomputation* recomputation = nullptr;
};

extern constinit thread_local ThreadState this_thread;

}  // namespace catena
