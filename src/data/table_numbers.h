#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "catena/data/table.h"

// Numbers as spreadsheets write them.
namespace catena::tables {

struct WrittenNumber {
  double value;
  /// A currency sign, "%" or nothing.
  std::string_view unit;
};

/// Reads "-1.5e3", "inf", "1,234.5", "1 234.5", "$5", "12%", and "(5)" or "5-" as negative, with
/// the given decimal mark. NaN is not a number.
std::optional<WrittenNumber> parse_number(std::string_view field, char decimal);

/// The decimal marks under which a field is a number.
enum class Reading { none, either, point, comma, ambiguous };
Reading reading_of(std::string_view field);
inline bool is_number(std::string_view field) { return reading_of(field) != Reading::none; }

/// A cell that is written as an integer, without padding or groups: "-7000" for " -7,000".
/// Otherwise empty.
std::string integer_digits(const TableCell& cell);

/// NA, NULL, a spreadsheet's error and their like.
bool means_missing(std::string_view field);
/// The same, and what may be a value in a column of text: "-", "?", "None".
bool means_missing_number(std::string_view field);

}  // namespace catena::tables
