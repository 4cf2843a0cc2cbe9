#include <algorithm>

#include "catena/data/table.h"
#include "data/table_column.h"
#include "data/table_numbers.h"
#include "data/table_text.h"

namespace catena::tables {
namespace {

char delimiter_for_file(const std::string& path, const Table& table) {
  const std::string name = folded(path);
  const char own = table.delimiter();
  if (name.ends_with(".tsv")) return '\t';
  return name.ends_with(".csv") && (own == '\t' || own == ' ') ? ',' : own;
}

struct TableWriter {
  void add_field(std::string_view field) {
    // A spreadsheet may split at another delimiter than ours, and so uncover a formula.
    const bool is_bare = field.find_first_of("\"\r\n\t;|,") == std::string_view::npos &&
                         field.find(delimiter) == std::string_view::npos && trimmed(field) == field;
    if (is_bare && !(field.empty() && delimiter == ' ')) {
      out.append(field) += delimiter;
      return;
    }
    out += '"';
    for (const char byte : field) out.append(byte == '"' ? 2 : 1, byte);
    out.append("\"") += delimiter;
  }

  void add_text(std::string_view text) {
    add_field(is_formula(text) ? std::string(1, '\'').append(text) : text);
  }

  /// Keeps the spelling, and with it leading zeros and long ids, wherever it will be read rightly.
  void add_number(const TableCell& cell, char own_decimal) {
    std::string text(trimmed(cell.text));
    if (own_decimal != decimal) {
      for (char& byte : text)
        byte = byte == own_decimal ? decimal : byte == decimal ? own_decimal : byte;
    }
    const bool is_usual =
        delimiter == ',' && decimal == '.' && text.find(',') == std::string_view::npos;
    const auto same = parse_number(text, decimal);
    if (!same || (!is_usual && reading_of(text) == Reading::ambiguous)) {
      text = fmt::format("{}", cell.number);
      std::ranges::replace(text, '.', decimal);
      if (reading_of(text) == Reading::ambiguous) text += '0';
    }
    if (text.find(delimiter) != std::string_view::npos) return add_field(text);
    out.append(text) += delimiter;
  }

  void add_row(const Table& table, std::int64_t row) {
    const auto& columns = detail::TableAccess::columns(table);
    const auto is_empty = [&](const auto& column) { return trimmed((*column)[row].text).empty(); };
    // Readers pass over an empty row.
    const bool is_blank = std::ranges::all_of(columns, is_empty);
    for (const auto& column : columns) {
      const TableCell cell = (*column)[row];
      if (cell.kind == CellKind::number) {
        add_number(cell, column->decimal);
      } else if (cell.kind == CellKind::missing && is_number(cell.text)) {
        add_field(cell.text);
      } else {
        add_text(is_blank ? "NA" : cell.text);
      }
    }
    out.back() = '\n';
  }

  char delimiter;
  char decimal;
  std::string out;
};

}  // namespace
}  // namespace catena::tables

namespace catena {

void save_table(const std::string& path, const Table& table, const SaveTableOptions& options) {
  const io::Origin file{"save_table", path};
  tables::check_marks(file.function, options.delimiter, options.decimal);
  if (table.columns() == 0) file.refuse("a table needs a column");
  tables::TableWriter writer{
      options.delimiter.value_or(tables::delimiter_for_file(path, table)),
      options.decimal.value_or(table.decimal()),
      std::string(detail::TableAccess::byte_order_mark(table) ? tables::kByteOrderMark : "")};
  for (const std::string& name : table.header()) writer.add_text(name);
  if (!table.header().empty()) writer.out.back() = '\n';
  for (std::int64_t row = 0; row < table.rows(); ++row) writer.add_row(table, row);
  io::replace_file(file, [&](const std::string& to) { io::write_bytes(file, to, {writer.out}); });
}

}  // namespace catena
