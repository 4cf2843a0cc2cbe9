#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "catena/training/extension.h"

namespace catena {

/// Keeps one self-contained page with the log's curves, which reloads itself until `finish`. It is
/// written anew when there are new entries, but seldom enough to cost under 1% of the time.
class HtmlReport {
 public:
  /// When a Trainer runs it.
  static constexpr Stage kStage = Stage::show;

  explicit HtmlReport(std::string path) : path_(std::move(path)) {}
  void operator()(const Progress& progress);
  /// Writes the final page.
  void finish(const Progress& progress) const;

 private:
  std::string path_;
  std::optional<std::size_t> written_;
  double next_time_ = 0;
};

/// Writes one such page that compares the runs in these folders, which may be Chainer's too. Throws
/// FileError for one without a log.
void write_report(const std::vector<std::string>& run_folders, const std::string& path);

}  // namespace catena
