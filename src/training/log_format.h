#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catena/training/progress.h"

// The log as text: a JSON object a line. Numbers come back to the bit, and those that JSON lacks
// are "nan", "inf" and "-inf".
namespace catena {

inline constexpr const char* kLogFileName = "log.jsonl";

std::string to_json_lines(std::span<const LogEntry> entries);

/// It takes Chainer's JSON list too. Throws FileError, which starts with `source`.
std::vector<LogEntry> parse_log(const std::string& source, std::string_view text);

/// Throws ValueError for a name that a line cannot hold.
void require_free_name(std::string_view name);

}  // namespace catena
