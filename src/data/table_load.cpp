#include <algorithm>
#include <cmath>
#include <map>

#include "catena/data/table.h"
#include "data/table_column.h"
#include "data/table_layout.h"
#include "data/table_numbers.h"
#include "data/table_text.h"
#include "io/whole_file.h"

namespace catena::tables {
namespace {

/// Takes off the apostrophe that keeps a spreadsheet from running the text.
std::string_view unguarded(std::string_view field) {
  return field.starts_with('\'') && is_formula(field) ? field.substr(1) : field;
}

/// Excel's first line, such as "sep=;", which may be quoted or padded.
std::optional<char> declared_delimiter(std::string_view text) {
  std::string_view line = take_line(text);
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || folded(line.substr(0, 4)) != "sep=" || !can_delimit(line[4])) return {};
  const std::string padding = {line[4], '"', ' ', '\r', '\n'};
  return line.find_first_not_of(padding, 4) == std::string_view::npos ? std::optional(line[4])
                                                                      : std::nullopt;
}

class TableReader {
 public:
  TableReader(const std::string& path, const TableOptions& options)
      : file_{"load_table", path}, options_(options) {}

  Table read() && {
    check_marks(file_.function, options_.delimiter, options_.decimal);
    if (options_.skip.value_or(0) < 0) {
      fail<ValueError>(file_.function, "the option skip (--skip) is negative");
    }
    split();
    if (!options_.skip) leave_out_title();
    if (rows_.empty()) file_.refuse("it holds no table");
    check_widths();
    std::vector<std::string> header = take_header();

    const char decimal = options_.decimal ? *options_.decimal : find_decimal();
    if (ends_with_total(records_, rows_, decimal)) {
      note("line {} holds totals, and is left out", rows_.back().line);
      rows_ = rows_.first(rows_.size() - 1);
    }
    for (const Record& row : rows_) Access::lines(table_).push_back(row.line);
    for (std::size_t column = 0; column < width_; ++column) {
      Access::columns(table_).push_back(
          std::make_shared<detail::TableColumn>(read_column(column, decimal)));
    }
    Access::path(table_) = file_.name;
    Access::decimal(table_) = decimal;
    table_.set_header(std::move(header));
    return std::move(table_);
  }

 private:
  using Access = detail::TableAccess;

  /// A field that shows which decimal mark a file has, or that depends on it.
  struct Witness {
    std::uint32_t line;
    std::string_view field;
  };

  template <class... Values>
  void note(fmt::format_string<Values...> text, Values&&... values) {
    Access::notes(table_).push_back(fmt::format(text, std::forward<Values>(values)...));
  }

  void split() {
    const std::string whole =
        decoded(file_, io::read_whole_file(file_, kMostTableBytes), options_.encoding);
    std::string_view text = whole;
    // Excel reads UTF-8 only after this mark, so a file that came from Excel goes back with it.
    Access::byte_order_mark(table_) =
        text.starts_with(kByteOrderMark) || !folded(options_.encoding).ends_with("8");
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    if (text.ends_with('\x1A')) text.remove_suffix(1);  // DOS's end of file

    const std::optional<char> declared = declared_delimiter(text);
    Splitting how{.quoting = options_.quoting,
                  .skip = std::max<std::int64_t>(options_.skip.value_or(0), declared ? 1 : 0),
                  .drop_lines = options_.drop_lines};
    std::ranges::sort(how.drop_lines);
    const std::optional<char> known = options_.delimiter ? options_.delimiter : declared;
    Access::delimiter(table_) = how.delimiter = known ? *known : find_delimiter(text, how);
    records_ = split_records(text, how);
    if (!records_.fault.empty()) file_.refuse("{}", records_.fault);
    if (std::ranges::any_of(records_.rows, [](const Record& row) { return row.used > 1; })) {
      std::erase_if(records_.rows, [](const Record& row) { return row.used == 0; });
    }
    rows_ = records_.rows;
  }

  void leave_out_title() {
    const std::size_t count = count_title_rows(records_, rows_);
    if (count == 0) return;
    note("what lies above line {} is left out as a title: the option skip (--skip) sets how much",
         rows_[count - 1].last_line + 1);
    rows_ = rows_.subspan(count);
  }

  /// Rows may differ only in empty fields at their ends.
  void check_widths() {
    const Record& first = rows_[0];
    for (const Record& row : rows_) {
      if (row.used > first.size) refuse_width(row);
      width_ = std::max<std::size_t>({width_, row.used, 1});
    }
    for (const Record& row : rows_) {
      if (row.size < width_) refuse_width(row);
    }
  }

  [[noreturn]] void refuse_width(const Record& row) const {
    file_.refuse(
        "line {0} has {1} field{2}, not {3} as line {4} has, between {5}: mend it, or set the "
        "option "
        "drop_lines (--drop-lines {0}), skip (--skip) for a title, or delimiter (--delimiter)",
        row.line, row.size, row.size == 1 ? "" : "s", rows_[0].size, rows_[0].line,
        shown(std::string(1, table_.delimiter())));
  }

  std::vector<std::string> take_header() {
    const Record& first = rows_[0];
    if (!(options_.header ? *options_.header : starts_with_header(records_, rows_))) {
      if (!options_.header) {
        note("line {} is read as data: if it names the columns, set the option header (--header)",
             first.line);
      }
      return {};
    }
    std::vector<std::string> header;
    for (std::size_t column = 0; column < width_; ++column) {
      header.emplace_back(trimmed(unguarded(records_.field(first, column))));
    }
    if (!options_.header && (header.back().empty() || std::ranges::any_of(header, is_number))) {
      note("line {} is read as the header: if it is data, turn off the option header (--no-header)",
           first.line);
    }
    rows_ = rows_.subspan(1);
    if (starts_with_units(records_, rows_)) {
      note("line {} is left out as a row of units", rows_[0].line);
      rows_ = rows_.subspan(1);
    }
    return header;
  }

  bool is_missing(std::string_view field, bool among_numbers) const {
    if (!options_.missing)
      return among_numbers ? means_missing_number(field) : means_missing(field);
    field = trimmed(field);
    return field.empty() || std::ranges::find(*options_.missing, field) != options_.missing->end();
  }

  /// The first field of each reading, from the columns that hold mostly numbers.
  std::map<Reading, Witness> find_witnesses() const {
    std::map<Reading, Witness> all;
    for (std::size_t column = 0; column < width_; ++column) {
      std::map<Reading, Witness> found;
      std::int64_t lead_of_numbers = 0;
      for (const Record& row : rows_) {
        const std::string_view field = records_.field(row, column);
        const Reading reading = reading_of(field);
        if ((reading == Reading::none || options_.missing) && is_missing(field, true)) continue;
        lead_of_numbers += reading == Reading::none ? -1 : 1;
        found.try_emplace(reading, Witness{row.line, field});
      }
      if (lead_of_numbers >= 0) all.merge(found);
    }
    return all;
  }

  char find_decimal() const {
    const std::map<Reading, Witness> found = find_witnesses();
    const char* remedy = "set the option decimal (--decimal . or --decimal ,)";
    if (found.contains(Reading::point) && found.contains(Reading::comma)) {
      const Witness& point = found.at(Reading::point);
      const Witness& comma = found.at(Reading::comma);
      file_.refuse("line {} has a decimal point in {}, and line {} a decimal comma in {}: {}",
                   point.line, shown(point.field), comma.line, shown(comma.field), remedy);
    }
    if (found.contains(Reading::comma)) return ',';
    if (found.contains(Reading::point) || !found.contains(Reading::ambiguous)) return '.';
    Witness doubt = found.at(Reading::ambiguous);
    if (table_.delimiter() == ',' || table_.delimiter() == ' ') {
      // Whoever separates fields so writes a decimal point, unless the numbers hold commas too.
      const std::optional<Witness> with_comma = find_ambiguous_comma();
      if (!with_comma) return '.';
      doubt = *with_comma;
    }
    file_.refuse("{} on line {} may be {} or {}: {}", shown(doubt.field), doubt.line,
                 parse_number(doubt.field, '.')->value, parse_number(doubt.field, ',')->value,
                 remedy);
  }

  std::optional<Witness> find_ambiguous_comma() const {
    for (const Record& row : rows_) {
      for (std::size_t column = 0; column < width_; ++column) {
        const std::string_view field = records_.field(row, column);
        if (field.find(',') != std::string_view::npos && reading_of(field) == Reading::ambiguous) {
          return Witness{row.line, field};
        }
      }
    }
    return {};
  }

  detail::TableColumn read_column(std::size_t index, char decimal) const {
    detail::TableColumn column;
    column.decimal = decimal;
    column.reserve(std::ssize(rows_));
    std::string_view unit;
    std::size_t numbers = 0;
    std::size_t words = 0;
    for (const Record& row : rows_) {
      const std::string_view field = records_.field(row, index);
      auto number = parse_number(field, decimal);
      if (number && unit.empty()) unit = number->unit;
      // Dollars and euros in one column are not one quantity.
      if (number && !number->unit.empty() && number->unit != unit) number.reset();
      if ((!number || options_.missing) && is_missing(field, false)) {
        column.push_back({CellKind::missing, NAN, field});
      } else if (number) {
        column.push_back({CellKind::number, number->value, field});
        ++numbers;
      } else {
        column.push_back({CellKind::text, NAN, unguarded(field)});
        words += !is_missing(field, true);
      }
    }
    for (std::int64_t row = 0; numbers > words && row < column.size(); ++row) {
      if (column.kinds[row] == CellKind::text && is_missing(column[row].text, true)) {
        column.kinds[row] = CellKind::missing;
      }
    }
    return column;
  }

  io::Origin file_;
  const TableOptions& options_;
  Records records_;
  /// Those of the records that are still in the table.
  Rows rows_;
  std::size_t width_ = 0;
  Table table_;
};

}  // namespace
}  // namespace catena::tables

namespace catena {

Table load_table(const std::string& path, const TableOptions& options) {
  return tables::TableReader(path, options).read();
}

}  // namespace catena
