#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "catena/data/table.h"

namespace catena::detail {

/// The cells of a column, packed.
struct TableColumn {
  std::int64_t size() const { return std::ssize(kinds); }
  TableCell operator[](std::int64_t row) const {
    const std::size_t first = row == 0 ? 0 : ends[row - 1];
    return {kinds[row], numbers[row], std::string_view(texts).substr(first, ends[row] - first)};
  }
  void reserve(std::int64_t rows);
  void push_back(const TableCell& cell);

  std::vector<CellKind> kinds;
  std::vector<double> numbers;
  std::string texts;
  std::vector<std::uint32_t> ends;
  /// The mark with which `texts` spells the numbers.
  char decimal = '.';
};

/// The library's way into a Table.
struct TableAccess {
  static auto& columns(auto& table) { return table.columns_; }
  static auto& lines(auto& table) { return table.lines_; }
  static auto& notes(auto& table) { return table.notes_; }
  static auto& path(auto& table) { return table.path_; }
  static auto& delimiter(auto& table) { return table.delimiter_; }
  static auto& decimal(auto& table) { return table.decimal_; }
  static auto& byte_order_mark(auto& table) { return table.byte_order_mark_; }
};

}  // namespace catena::detail

namespace catena::tables {

/// "function: file", or the function alone for a table that comes from no file.
std::string error_prefix(const char* function, const Table& table);

/// Throws ValueError for a cell that should be a number. `more` adds remedies.
[[noreturn]] void refuse_text_cell(const char* function, const Table& table, std::int64_t row,
                                   std::int64_t column, const char* more = "");

}  // namespace catena::tables
