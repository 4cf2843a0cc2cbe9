#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "catena/io/snapshot.h"
#include "catena/training/extension.h"

namespace catena {

/// A run's snapshots in a folder, named `snapshot_iter_N.npz`. It refers to the Snapshot.
class Snapshots {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  /// `keep` is how many stay, at least 1.
  Snapshots(const Snapshot& state, std::string folder, std::int64_t keep = 3);

  /// Saves, only then removes the oldest, and returns the path. Those of later iterations are
  /// neither counted nor removed.
  std::string save(std::int64_t iteration) const;
  void operator()(const Progress& progress) const { save(progress.now().iteration); }

  /// Loads the newest that is not damaged, with a warning for each that is, and returns its path:
  /// nothing if there are no snapshots. Throws FileError if all are damaged, or that one does not
  /// fit.
  std::optional<std::string> resume() const;

 private:
  const Snapshot* state_;
  std::string folder_;
  std::int64_t keep_;
};

/// While one lives, Ctrl-C and SIGTERM only set a flag, so that a loop can save before it exits. A
/// second signal, a second or more later, ends the process at once. One that is ignored stays so.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// Whether a signal has come.
  static bool requested();
  /// Ends the process as that signal would have. It returns if there was none, or after calling a
  /// handler that the program had set.
  static void exit_if_requested();
};

}  // namespace catena
