#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "catena/training/extension.h"

// Extensions that show or store the log. Call them as often as you like: each does what is due.
// Those that write a file make its folder, and throw FileError.
namespace catena {

/// Keeps a file with a JSON object for each entry, one a line. Its first call replaces the file, so
/// that after a resume it holds what the log does.
class LogReport {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  explicit LogReport(std::string path) : path_(std::move(path)) {}
  void operator()(const Progress& progress);
  /// Takes the closing entry.
  void finish(const Progress& progress) { (*this)(progress); }

 private:
  std::string path_;
  std::optional<std::size_t> written_;
};

/// Keeps the log's values in the folder as scalars that TensorBoard opens.
class TensorBoard {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  explicit TensorBoard(std::string folder) : folder_(std::move(folder)) {}
  void operator()(const Progress& progress);
  /// Takes the closing entry.
  void finish(const Progress& progress) { (*this)(progress); }

 private:
  std::string folder_;
  std::optional<std::size_t> written_;
};

/// Prints a row of a table on standard output for each new entry.
class PrintReport {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  /// The names of the columns, among them "epoch", "iteration" and "elapsed_time". By default, all.
  explicit PrintReport(std::vector<std::string> columns = {})
      : columns_(std::move(columns)), finds_columns_(columns_.empty()) {}

  /// Passes over the entries that a resumed run has already.
  void start(const Progress& progress) { printed_ = progress.log().size(); }
  void operator()(const Progress& progress);
  /// Takes the closing entry.
  void finish(const Progress& progress) { (*this)(progress); }

 private:
  std::vector<std::string> columns_;
  bool finds_columns_;
  bool has_header_ = false;
  std::size_t printed_ = 0;
};

/// Shows on standard error the share that is done, the rate and the time left: as a bar on a
/// terminal, and elsewhere as a plain line for each tenth of the run and each minute.
class ProgressBar {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  ProgressBar();
  /// Notes where a resumed run starts.
  void start(const Progress& progress);
  void operator()(const Progress& progress);
  /// Erases the bar.
  static void finish(const Progress& progress);

 private:
  struct Mark {
    Position at;
    double done = 0;
  };

  bool on_terminal_;
  /// The rate counts from the first, which moves up to the second now and then.
  Mark since_;
  Mark next_since_;
  Mark shown_;
};

}  // namespace catena
