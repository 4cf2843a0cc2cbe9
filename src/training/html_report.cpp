#include "catena/training/html_report.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <span>

#include "training/chart.h"
#include "training/clock.h"
#include "training/log_format.h"
#include "training/number_text.h"
#include "training/run_files.h"

namespace catena {
namespace {

constexpr double kSecondsBetweenPages = 2;
/// The wait after a page, against the time that it took.
constexpr double kRestAfterPage = 200;

constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif; }
body { margin: 24px auto; padding: 0 16px; max-width: 1400px; }
h1 { font-size: 22px; margin: 0 0 8px; overflow-wrap: anywhere; }
main { display: grid; gap: 16px; margin-top: 16px;
       grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th { font-weight: 400; opacity: .7; }
th, td { padding: 1px 0 1px 16px; text-align: right; white-space: nowrap; }
tr > :first-child { padding-left: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; }
)";

struct ShownRun {
  std::string name;
  std::span<const LogEntry> log;
  Position now;
};

/// "main/loss" and "validation/main/loss" share the chart "loss".
std::string chart_name(const std::string& name) {
  const std::size_t start = ("/" + name).find("/main/");
  return start == std::string::npos ? name : name.substr(start + std::string_view("main/").size());
}

bool counts_epochs(std::span<const ShownRun> runs) {
  // Chainer logs whole epochs only, and several entries may fall in one.
  return std::ranges::all_of(runs, [](const ShownRun& run) {
    return std::ranges::all_of(run.log, [](const LogEntry& at) { return at.epoch.has_value(); }) &&
           std::ranges::adjacent_find(run.log, {}, &LogEntry::epoch) == run.log.end();
  });
}

std::string figures_of(std::span<const ShownRun> runs) {
  const bool by_epoch = counts_epochs(runs);
  // The losses come first.
  std::map<std::pair<bool, std::string>, std::vector<chart::Series>> charts;
  for (std::size_t index = 0; index < runs.size(); ++index) {
    std::map<std::string, std::vector<chart::Point>> curves;
    for (const LogEntry& entry : runs[index].log) {
      const double x = by_epoch ? entry.epoch.value_or(0) : static_cast<double>(entry.iteration);
      for (const auto& [name, value] : entry.values) curves[name].push_back({x, value});
    }
    for (auto& [name, points] : curves) {
      const std::string title = chart_name(name);
      std::vector<chart::Series>& all = charts[{title != "loss", title}];
      const bool is_validation = title != name && !name.starts_with("main/");
      all.push_back(runs.size() == 1
                        ? chart::Series{name, all.size()}
                        : chart::Series{runs[index].name + ": " + name, index, is_validation});
      all.back().points = std::move(points);
    }
  }
  std::string html;
  for (const auto& [key, all] : charts) {
    html += chart::figure(key.second, by_epoch ? "epoch" : "iteration", all);
  }
  return charts.empty() ? "<p>Nothing has been logged yet.</p>\n" : html;
}

std::string page_of(const std::string& title, std::span<const ShownRun> runs, bool is_running) {
  std::string rows;
  for (const ShownRun& run : runs) {
    rows += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}\n", chart::escaped(run.name),
                        run.now.epoch ? epoch_text(*run.now.epoch) : "", run.now.iteration,
                        duration_text(run.now.elapsed_time));
  }
  return fmt::format(
      R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{0}<title>{1}</title>
<style>{2}{3}</style>
<h1>{1}</h1>
{4}<table><tr><th>run<th>epoch<th>iteration<th>time
{5}</table>
<main>
{6}</main>
</html>
)",
      is_running ? "<meta http-equiv=\"refresh\" content=\"5\">\n" : "", chart::escaped(title),
      kPageStyle, chart::kChartStyle,
      is_running ? "<p>The run had not ended when this was written. The page reloads itself.</p>\n"
                 : "",
      rows, figures_of(runs));
}

void write_own_page(const std::string& path, const Progress& progress, bool is_running) {
  std::error_code unknown;
  const std::string name =
      std::filesystem::absolute(path, unknown).lexically_normal().parent_path().filename();
  const ShownRun run{name, progress.log(), progress.now()};
  replace_text({"HtmlReport", path}, page_of("Training run " + name, {&run, 1}, is_running));
}

std::vector<LogEntry> log_in(const std::string& folder) {
  const io::Origin origin{"write_report", folder};
  const std::vector<std::string> names = names_in(origin);
  for (const char* name : {kLogFileName, "log"}) {
    if (std::ranges::count(names, name) != 0) return load_log(path_in(folder, name));
  }
  origin.refuse("it is not the folder of a run, which has a {}", kLogFileName);
}

}  // namespace

void HtmlReport::operator()(const Progress& progress) {
  if (written_ == progress.log().size()) return;
  const double start = steady_seconds();
  if (start < next_time_) return;
  write_own_page(path_, progress, true);
  written_ = progress.log().size();
  next_time_ = start + std::max(kSecondsBetweenPages, kRestAfterPage * (steady_seconds() - start));
}

void HtmlReport::finish(const Progress& progress) const { write_own_page(path_, progress, false); }

void write_report(const std::vector<std::string>& run_folders, const std::string& path) {
  if (run_folders.empty()) fail<ValueError>("write_report", "there are no runs");
  std::vector<std::vector<LogEntry>> logs(run_folders.size());
  std::vector<ShownRun> runs;
  for (const std::string& folder : run_folders) {
    const std::vector<LogEntry>& log = logs[runs.size()] = log_in(folder);
    runs.push_back({folder, log, log.empty() ? Position() : Position(log.back())});
  }
  const std::string title = runs.size() == 1 ? "Training run " + runs[0].name
                                             : fmt::format("{} training runs", runs.size());
  replace_text({"write_report", path}, page_of(title, runs, false));
}

}  // namespace catena
