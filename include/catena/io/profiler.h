#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace catena {

struct ProfilerOptions {
  /// The trace keeps the first so many launches, at 56 bytes each. The rows count all.
  std::int64_t max_events = 1'000'000;
};

/// What was computed on behalf of one function, or of its gradient.
struct ProfileRow {
  /// Of the functions that were running, the outermost.
  std::string function;
  bool is_backward = false;
  /// Launches of kernels. A call of `tanh` makes one, of a loss several, and of a view none.
  std::int64_t calls = 0;
  double seconds = 0;
  /// Read plus written. A broadcast operand counts once.
  std::int64_t bytes = 0;
};

/// Times what its thread computes, from construction until `stop` or destruction. On a GPU it
/// waits for each launch, so the times are real but the program is slower. Until it has stopped,
/// only its own thread may read it.
class Profiler {
 public:
  /// Throws ValueError if another is running on this thread.
  explicit Profiler(const ProfilerOptions& options = {});
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  /// Does nothing the second time. Throws ValueError on another thread.
  void stop();

  /// The longest first.
  std::vector<ProfileRow> rows() const;

  /// The rows as text, with their shares of the time and their totals.
  std::string table() const;

  /// Writes each launch in Chrome's trace-event JSON, which Perfetto opens. The file appears whole
  /// or not at all. Throws FileError.
  void save_trace(const std::string& path) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace catena
