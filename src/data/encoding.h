#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace catena::data {

struct Utf8Text {
  std::string text;
  /// If not, the text ends before the first bytes that the encoding does not allow.
  bool is_whole = true;

  /// The number, from 1, of the line in which the text ends.
  std::int64_t last_line() const;
};

/// Converts with iconv, and stops soon after `most_bytes`. Empty if iconv has no such encoding.
std::optional<Utf8Text> to_utf8(std::string bytes, const std::string& encoding,
                                std::size_t most_bytes = SIZE_MAX);

}  // namespace catena::data
