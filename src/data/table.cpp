#include "catena/data/table.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "catena/array/creation.h"
#include "catena/array/index.h"
#include "data/table_column.h"
#include "data/table_numbers.h"
#include "data/table_text.h"

namespace catena {

void detail::TableColumn::reserve(std::int64_t rows) {
  kinds.reserve(rows);
  numbers.reserve(rows);
  ends.reserve(rows);
}

void detail::TableColumn::push_back(const TableCell& cell) {
  if (cell.text.size() > std::numeric_limits<std::uint32_t>::max() - texts.size()) {
    fail<ValueError>("Table", "a column holds at most 4 GiB of text");
  }
  kinds.push_back(cell.kind);
  numbers.push_back(cell.number);
  texts += cell.text;
  ends.push_back(texts.size());
}

namespace tables {

std::string error_prefix(const char* function, const Table& table) {
  const std::string& path = detail::TableAccess::path(table);
  return path.empty() ? function : std::string(function) + ": " + path;
}

void refuse_text_cell(const char* function, const Table& table, std::int64_t row,
                      std::int64_t column, const char* more) {
  fail<ValueError>(error_prefix(function, table),
                   "{0} on line {1}, in column {2}, is not a number: mend it, or set the option "
                   "missing (--missing) or drop_lines (--drop-lines {1}){3}",
                   shown(table.cell(row, column).text), table.line(row),
                   shown(table.names()[column]), more);
}

namespace {

template <class T>
detail::TableColumn column_spelled_as(const Array& values) {
  detail::TableColumn column;
  column.reserve(values.size());
  for (const T value : values.to_vector<T>()) {
    const auto number = static_cast<double>(value);
    if (std::isnan(number)) {
      column.push_back({CellKind::missing, number, "nan"});
    } else {
      std::string text = fmt::format("{}", value);
      // Without the point, a first row of 0, 1, 2 would be read as a header.
      if (std::is_floating_point_v<T> && text.find_first_of(".ei") == std::string::npos)
        text += ".0";
      column.push_back({CellKind::number, number, text});
    }
  }
  return column;
}

detail::TableColumn column_of_numbers(const Array& values) {
  if (values.dtype() == float64) return column_spelled_as<double>(values);
  return is_floating(values.dtype()) ? column_spelled_as<float>(values)
                                     : column_spelled_as<std::int64_t>(values);
}

/// Exact, where a double is not.
std::optional<std::int64_t> whole_number_in(const TableCell& cell) {
  if (cell.kind != CellKind::number) return {};
  std::int64_t value = 0;
  const std::string text = integer_digits(cell);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  if (std::abs(cell.number) >= 0x1p53 || cell.number != std::trunc(cell.number)) return {};
  return static_cast<std::int64_t>(cell.number);
}

bool fits_dtype(std::int64_t value, Dtype dtype) {
  if (dtype == bool_) return value == 0 || value == 1;
  if (dtype == uint8) return std::in_range<std::uint8_t>(value);
  if (dtype == int8) return std::in_range<std::int8_t>(value);
  if (dtype == int16) return std::in_range<std::int16_t>(value);
  return dtype == int64 || std::in_range<std::int32_t>(value);
}

template <class T>
Array cells_as(const Table& table, const std::vector<std::int64_t>& columns, Dtype dtype) {
  const Array values = empty({table.rows(), std::ssize(columns)}, dtype_of<T>(), Device());
  T* out = values.mutable_data<T>();
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    for (const std::int64_t column : columns) {
      const TableCell cell = table.cell(row, column);
      if (cell.kind == CellKind::text) refuse_text_cell("Table::to_array", table, row, column);
      if constexpr (std::is_floating_point_v<T>) {
        *out++ = cell.number;
      } else if (const auto whole = whole_number_in(cell); whole && fits_dtype(*whole, dtype)) {
        *out++ = *whole;
      } else {
        fail<ValueError>(error_prefix("Table::to_array", table),
                         "{} cannot hold {} on line {}, in column {}", dtype, shown(cell.text),
                         table.line(row), shown(table.names()[column]));
      }
    }
  }
  return values.astype(dtype).to(config().device);
}

void check_table_index(const char* function, const char* what, std::int64_t index,
                       std::int64_t count) {
  if (index < 0 || index >= count) {
    fail<IndexError>(function, "there is no {} {} among {}", what, index, count);
  }
}

}  // namespace
}  // namespace tables

Table::Table(const Array& values, const std::vector<std::string>& header) {
  if (values.ndim() != 1 && values.ndim() != 2) {
    fail<ShapeError>("Table", "it takes a vector or a matrix, not {}", values.shape());
  }
  const Array host = values.to(Device());
  const Array by_column = host.ndim() == 1 ? host.reshape({1, host.size()}) : host.T();
  for (std::int64_t column = 0; column < by_column.shape()[0]; ++column) {
    columns_.push_back(
        std::make_shared<detail::TableColumn>(tables::column_of_numbers(by_column[column])));
  }
  lines_.resize(values.shape()[0]);
  std::iota(lines_.begin(), lines_.end(), header.empty() ? 1 : 2);
  set_header(header);
}

TableCell Table::cell(std::int64_t row, std::int64_t column) const {
  tables::check_table_index("Table::cell", "row", row, rows());
  tables::check_table_index("Table::cell", "column", column, columns());
  return (*columns_[column])[row];
}

std::int64_t Table::line(std::int64_t row) const {
  tables::check_table_index("Table::line", "row", row, rows());
  return lines_[row];
}

void Table::set_header(std::vector<std::string> header) {
  if (!header.empty() && std::ssize(header) != columns()) {
    fail<ShapeError>("Table::set_header", "there are {} names for {} columns", header.size(),
                     columns());
  }
  header_ = std::move(header);
  names_ = header_;
  names_.resize(columns());
  std::map<std::string, int> uses;
  for (std::int64_t column = 0; column < columns(); ++column) {
    if (names_[column].empty()) names_[column] = std::to_string(column + 1);
    ++uses[names_[column]];
  }
  for (std::int64_t column = 0; column < columns(); ++column) {
    std::string& name = names_[column];
    if (uses[name] == 1) continue;
    while (uses.contains(name)) name += fmt::format(" ({})", column + 1);
  }
}

std::optional<std::int64_t> Table::find(const std::string& name) const {
  if (const auto same = std::ranges::find(names_, name); same != names_.end()) {
    return same - names_.begin();
  }
  const std::string key = tables::folded(name);
  std::optional<std::int64_t> found;
  for (std::int64_t column = 0; column < columns(); ++column) {
    if (tables::folded(names_[column]) != key) continue;
    if (found) return {};
    found = column;
  }
  return found;
}

std::int64_t Table::index(const std::string& name) const {
  if (const auto found = find(name)) return *found;
  const std::string prefix = tables::error_prefix("Table::index", *this);
  if (header_.empty()) {
    fail<ValueError>(
        prefix,
        "there is no column {}: without a header they are called 1 to {}. If the first "
        "row names them, set the option header (--header)",
        tables::shown(name), columns());
  }
  constexpr std::int64_t kMostShown = 30;
  std::string list;
  for (std::int64_t column = 0; column < std::min(columns(), kMostShown); ++column) {
    list += (column == 0 ? "" : ", ") + tables::shown(names_[column]);
  }
  fail<ValueError>(prefix,
                   "there is no column {} among {}{}. If those are not the names, set the option "
                   "skip (--skip), delimiter (--delimiter) or header (--no-header)",
                   tables::shown(name), list, columns() > kMostShown ? " and more" : "");
}

Array Table::to_array(const std::vector<std::string>& names, Dtype dtype) const {
  std::vector<std::int64_t> picks(names.empty() ? columns() : 0);
  std::iota(picks.begin(), picks.end(), 0);
  for (const std::string& name : names) picks.push_back(index(name));
  return is_floating(dtype) ? tables::cells_as<double>(*this, picks, dtype)
                            : tables::cells_as<std::int64_t>(*this, picks, dtype);
}

Table Table::take(const std::vector<std::int64_t>& rows) const {
  Table part = *this;
  part.lines_.clear();
  for (const std::int64_t row : rows) {
    tables::check_table_index("Table::take", "row", row, this->rows());
    part.lines_.push_back(lines_[row]);
  }
  for (auto& column : part.columns_) {
    auto taken = std::make_shared<detail::TableColumn>();
    taken->decimal = column->decimal;
    taken->reserve(std::ssize(rows));
    for (const std::int64_t row : rows) taken->push_back((*column)[row]);
    column = std::move(taken);
  }
  return part;
}

void Table::add_column(const std::string& name, const Array& numbers) {
  if (numbers.ndim() != 1) {
    fail<ShapeError>("Table::add_column", "it takes a vector, not {}", numbers.shape());
  }
  append(name, tables::column_of_numbers(numbers));
}

void Table::add_column(const std::string& name, const std::vector<std::string>& texts) {
  detail::TableColumn column;
  for (const std::string& text : texts) {
    const auto number = tables::parse_number(text, '.');
    const CellKind other = text.empty() ? CellKind::missing : CellKind::text;
    column.push_back(number ? TableCell{CellKind::number, number->value, text}
                            : TableCell{other, NAN, text});
  }
  append(name, std::move(column));
}

void Table::append(const std::string& name, detail::TableColumn&& column) {
  if (columns_.empty()) {
    lines_.resize(column.size());
    std::iota(lines_.begin(), lines_.end(), 2);
  } else if (column.size() != rows()) {
    fail<ShapeError>("Table::add_column", "there are {} values for {} rows", column.size(), rows());
  }
  std::vector<std::string> header = header_;
  if (std::ssize(header) == columns()) header.push_back(name);
  columns_.push_back(std::make_shared<detail::TableColumn>(std::move(column)));
  set_header(std::move(header));
}

}  // namespace catena
