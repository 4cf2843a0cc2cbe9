#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/file.h"

// The text of tables.
namespace catena::tables {

inline constexpr std::size_t kMostTableBytes = std::size_t{1} << 30;
inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// The bytes as UTF-8.
std::string decoded(const io::Origin& file, std::string bytes, const std::string& encoding);

/// Without the spaces, no-break spaces and nulls around it.
std::string_view trimmed(std::string_view text);
/// Trimmed, in lower case, and with full-width forms and no-break spaces as ASCII.
std::string folded(std::string_view text);
/// For a message: in quotes, cut short, and without control characters.
std::string shown(std::string_view text);

/// Whether fields may be separated by the character.
bool can_delimit(char character);
/// Throws ValueError for a delimiter or a decimal mark that cannot be one.
void check_marks(const char* function, std::optional<char> delimiter, std::optional<char> decimal);

/// Whether a spreadsheet would run the text, but for any apostrophes in front of it.
bool is_formula(std::string_view text);

}  // namespace catena::tables
