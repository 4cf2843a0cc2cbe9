#include "training/log_format.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "io/whole_file.h"

namespace catena {
namespace {

using LogJson = nlohmann::json;

/// Far more than any run makes, and safe to count on from.
constexpr double kMostIterations = 1e18;

std::string json_number(double value) {
  if (std::isfinite(value)) return LogJson(value).dump();
  return std::isnan(value) ? R"("nan")" : value > 0 ? R"("inf")" : R"("-inf")";
}

std::optional<double> logged_number(const LogJson& value) {
  if (value.is_number()) return value.get<double>();
  if (value == "nan") return NAN;
  if (value == "inf") return INFINITY;
  if (value == "-inf") return -INFINITY;
  return {};
}

/// What is not a number is left out.
std::optional<LogEntry> entry_of(const LogJson& object) {
  if (!object.is_object()) return {};
  LogEntry entry;
  for (const auto& item : object.items()) {
    if (const auto number = logged_number(item.value())) entry.values[item.key()] = *number;
  }
  const auto iteration = entry.values.extract("iteration");
  if (!iteration || !(iteration.mapped() >= 0 && iteration.mapped() < kMostIterations)) return {};
  entry.iteration = static_cast<std::int64_t>(iteration.mapped());
  if (const auto epoch = entry.values.extract("epoch")) entry.epoch = epoch.mapped();
  if (const auto time = entry.values.extract("elapsed_time")) entry.elapsed_time = time.mapped();
  return entry;
}

std::vector<LogEntry> parse_chainer_log(const std::string& source, std::string text) {
  // Python writes these as bare words.
  for (const auto& [bare, quoted] : {std::pair{"\": NaN", R"(": "nan")"},
                                     {"\": Infinity", R"(": "inf")"},
                                     {"\": -Infinity", R"(": "-inf")"}}) {
    std::string replaced;
    std::size_t from = 0;
    for (std::size_t at = 0; (at = text.find(bare, from)) != std::string::npos;) {
      replaced.append(text, from, at - from).append(quoted);
      from = at + std::string_view(bare).size();
    }
    text = replaced.append(text, from);
  }
  const LogJson list = LogJson::parse(text, nullptr, false);
  if (!list.is_array()) fail<FileError>(source, "it is not a JSON list");
  std::vector<LogEntry> entries;
  for (const LogJson& object : list) {
    const auto entry = entry_of(object);
    if (!entry) fail<FileError>(source, "entry {} has no \"iteration\"", entries.size() + 1);
    entries.push_back(*entry);
  }
  return entries;
}

}  // namespace

std::string to_json_lines(std::span<const LogEntry> entries) {
  std::string text;
  for (const LogEntry& entry : entries) {
    text += fmt::format(R"({{"iteration": {})", entry.iteration);
    if (entry.epoch) text += R"(, "epoch": )" + json_number(*entry.epoch);
    text += R"(, "elapsed_time": )" + json_number(entry.elapsed_time);
    for (const auto& [name, value] : entry.values) {
      text += ", " + LogJson(name).dump() + ": " + json_number(value);
    }
    text += "}\n";
  }
  return text;
}

std::vector<LogEntry> parse_log(const std::string& source, std::string_view text) {
  if (text.starts_with('[')) return parse_chainer_log(source, std::string(text));
  std::vector<LogEntry> entries;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    const std::size_t end = text.find('\n');
    const std::string_view line = text.substr(0, end);
    const bool is_cut_short = end == std::string_view::npos && line.starts_with('{');
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
    if (const auto entry = entry_of(LogJson::parse(line, nullptr, false))) {
      entries.push_back(*entry);
    } else if (!is_cut_short) {
      fail<FileError>(source, "line {} is not a JSON object with an \"iteration\"", number);
    }
  }
  return entries;
}

void require_free_name(std::string_view name) {
  if (name == "epoch" || name == "iteration" || name == "elapsed_time") {
    fail<ValueError>("report", "the log keeps the name \"{}\" for itself", name);
  }
  try {
    static_cast<void>(LogJson(name).dump());
  } catch (const LogJson::type_error&) {
    fail<ValueError>("report", "a name is not UTF-8 text");
  }
}

std::vector<LogEntry> load_log(const std::string& path) {
  return parse_log("load_log: " + path, io::read_whole_file({"load_log", path}));
}

}  // namespace catena
