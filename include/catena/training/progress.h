#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catena/training/summary.h"

namespace catena {

/// A moment in a run.
struct Position {
  /// The number of updates so far.
  std::int64_t iteration = 0;
  /// The passes over the data, with their fraction, if the run has an iterator.
  std::optional<double> epoch = {};
  /// In seconds, without the time for which the run was stopped.
  double elapsed_time = 0;
};

/// One line of the log: the means of what was reported since the line before.
struct LogEntry : Position {
  Observation values = {};
};

/// How far a run is and what it has reported: all that triggers and extensions see. A Trainer has
/// one, and so can a loop of your own.
class Progress {
 public:
  /// Starts the clock.
  Progress();

  /// Counts an update, after which the iterator is at this `epoch_detail()`.
  void advance(std::optional<double> epoch = {});
  /// After the last update, and after the one before.
  const Position& now() const { return now_; }
  const Position& before() const { return before_; }

  /// What has been reported since the last entry.
  Summary& reported() { return reported_; }
  const Summary& reported() const { return reported_; }
  /// Moves those means to the log: to this iteration's entry, which it makes if there is none.
  void add_entry();
  /// All entries, oldest first.
  const std::vector<LogEntry>& log() const { return log_; }
  /// Whether the last entry is of this iteration.
  bool has_new_entry() const { return !log_.empty() && log_.back().iteration == now_.iteration; }

  /// For a Snapshot.
  void serialize(Serializer& state);

  /// The share of the run that is done, if that is known. A Trainer sets it from its stop trigger.
  std::optional<double> done = {};

 private:
  friend class Trainer;
  void continue_clock();
  /// `add_entry`, but the means go on.
  void fill_entry();

  Position now_;
  Position before_;
  Summary reported_;
  std::vector<LogEntry> log_;
  /// The reading of a steady clock at which `elapsed_time` would have been 0.
  double clock_origin_ = 0;
};

/// Reads a log that LogReport wrote, or Chainer's `log`. A last line that a kill cut short is left
/// out. Throws FileError.
std::vector<LogEntry> load_log(const std::string& path);

}  // namespace catena
