#pragma once

#include <span>
#include <string_view>

#include "data/table_records.h"

// Finds how a table is laid out, from its first lines.
namespace catena::tables {

using Rows = std::span<const Record>;

/// The delimiter under which most lines have the same number of fields. A comma if there is none.
char find_delimiter(std::string_view text, Splitting how);

/// How many of the rows are a title, comments or group names above the table.
std::size_t count_title_rows(const Records& records, Rows rows);

/// Whether the first of the rows names the columns.
bool starts_with_header(const Records& records, Rows rows);

/// Whether the first of the rows has no number, and words only where the others have numbers.
bool starts_with_units(const Records& records, Rows rows);

/// Whether the last of the rows is called a total, and holds the sum of a column.
bool ends_with_total(const Records& records, Rows rows, char decimal);

}  // namespace catena::tables
