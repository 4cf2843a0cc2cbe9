#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "catena/training/reports.h"
#include "core/fail.h"
#include "training/console.h"
#include "training/number_text.h"

namespace catena {
namespace {

constexpr std::size_t kLeastColumnWidth = 10;
constexpr int kBarCells = 20;
constexpr double kSecondsBetweenBars = 0.2;
constexpr double kSecondsBetweenLines = 60;
/// The rate is that of the last one or two such spans.
constexpr double kRateSeconds = 60;

std::string table_cell(const LogEntry& entry, const std::string& column) {
  if (column == "iteration") return std::to_string(entry.iteration);
  if (column == "epoch") return entry.epoch ? epoch_text(*entry.epoch) : "";
  if (column == "elapsed_time") return duration_text(entry.elapsed_time);
  const auto found = entry.values.find(column);
  return found != entry.values.end() ? value_text(found->second) : "";
}

template <class Cell>
void print_table_row(const std::vector<std::string>& columns, const Cell& cell) {
  std::string row;
  for (const std::string& column : columns) {
    row += fmt::format("{:<{}}  ", cell(column), std::max(column.size(), kLeastColumnWidth));
  }
  console::print_line(stdout, row.erase(row.find_last_not_of(' ') + 1));
}

/// Returns whether it added any.
bool add_columns_of(const LogEntry& entry, std::vector<std::string>& columns) {
  const std::size_t count = columns.size();
  if (columns.empty()) columns = {"iteration", "elapsed_time"};
  if (entry.epoch && columns[0] != "epoch") columns.insert(columns.begin(), "epoch");
  for (const auto& [name, value] : entry.values) {
    if (std::ranges::count(columns, name) == 0) columns.insert(columns.end() - 1, name);
  }
  return columns.size() > count;
}

}  // namespace

void PrintReport::operator()(const Progress& progress) {
  for (; printed_ < progress.log().size(); ++printed_) {
    const LogEntry& entry = progress.log()[printed_];
    if ((finds_columns_ && add_columns_of(entry, columns_)) || !has_header_) {
      print_table_row(columns_, [](const std::string& column) { return column; });
      has_header_ = true;
    }
    print_table_row(columns_, [&](const std::string& column) { return table_cell(entry, column); });
  }
}

ProgressBar::ProgressBar() : on_terminal_(::isatty(STDERR_FILENO) != 0) {}

void ProgressBar::start(const Progress& progress) {
  since_ = next_since_ = shown_ = {progress.now(), progress.done.value_or(0)};
}

void ProgressBar::operator()(const Progress& progress) {
  const Mark now{progress.now(), std::clamp(progress.done.value_or(0), 0.0, 1.0)};
  const double waited = now.at.elapsed_time - shown_.at.elapsed_time;
  const bool is_due = on_terminal_ ? waited >= kSecondsBetweenBars || progress.has_new_entry()
                                   : waited >= kSecondsBetweenLines ||
                                         std::floor(now.done * 10) > std::floor(shown_.done * 10);
  if (!is_due) return;
  shown_ = now;

  std::string line;
  if (progress.done) {
    const auto filled = static_cast<std::size_t>(now.done * kBarCells);
    if (on_terminal_) line = fmt::format("[{:.<{}}] ", std::string(filled, '#'), kBarCells);
    line += fmt::format("{}%, ", static_cast<int>(now.done * 100));
  }
  if (now.at.epoch) line += fmt::format("epoch {}, ", epoch_text(*now.at.epoch));
  line += fmt::format("iteration {}", now.at.iteration);
  if (const double span = now.at.elapsed_time - since_.at.elapsed_time; span > 0) {
    const double rate = static_cast<double>(now.at.iteration - since_.at.iteration) / span;
    line += rate >= 100 ? fmt::format(", {:.0f}/s", rate) : fmt::format(", {:.3g}/s", rate);
    if (now.done > since_.done) {
      line += ", " + duration_text(span * (1 - now.done) / (now.done - since_.done)) + " left";
    }
  }
  on_terminal_ ? console::draw_bar(line) : console::print_line(stderr, line);
  if (now.at.elapsed_time - next_since_.at.elapsed_time >= kRateSeconds) {
    since_ = std::exchange(next_since_, now);
  }
}

void ProgressBar::finish(const Progress& /*progress*/) { console::erase_bar(); }

}  // namespace catena
