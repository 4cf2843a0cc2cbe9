// `catena inspect`, for people.

#include <cmath>
#include <set>

#include "commands.h"
#include "contents.h"

namespace catena::command {
namespace {

using Row = std::vector<std::string>;

std::string counted(std::int64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Of the finite numbers. A long double holds any int64, and the square of any double.
class Statistics {
 public:
  void add(long double value) {
    if (!std::isfinite(value)) {
      ++(std::isnan(value) ? nans_ : infinities_);
      return;
    }
    if (count_++ == 0) first_ = least_ = most_ = value;
    least_ = std::min(least_, value);
    most_ = std::max(most_, value);
    // Measured from the first, so that a large mean does not swamp the spread.
    sum_ += value - first_;
    squares_ += (value - first_) * (value - first_);
  }

  /// Appends min, max, mean, std and the remarks, to which it adds.
  void append_to(Row& row, bool is_whole, Row remarks = {}) const {
    if (count_ == 0) {
      row.insert(row.end(), 4, "");
    } else {
      const long double offset = sum_ / count_;
      const long double spread = std::sqrt(std::max(squares_ / count_ - offset * offset, 0.0L));
      row.insert(row.end(), {shown(least_, is_whole), shown(most_, is_whole),
                             shown(first_ + offset, false), shown(spread, false)});
    }
    if (nans_ > 0) remarks.push_back(fmt::format("{} NaN", nans_));
    if (infinities_ > 0) remarks.push_back(fmt::format("{} infinite", infinities_));
    std::string& text = row.emplace_back();
    for (const std::string& remark : remarks) text += (text.empty() ? "" : ", ") + remark;
  }

 private:
  static std::string shown(long double value, bool is_whole) {
    return is_whole ? std::to_string(static_cast<std::int64_t>(value))
                    : fmt::format("{:.6g}", static_cast<double>(value));
  }

  std::int64_t count_ = 0;
  std::int64_t nans_ = 0;
  std::int64_t infinities_ = 0;
  long double first_ = 0;
  long double least_ = 0;
  long double most_ = 0;
  long double sum_ = 0;
  long double squares_ = 0;
};

bool continues_letter(char byte) { return (byte & 0xC0) == 0x80; }

std::string quoted_start(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 60);
  while (end < text.size() && end > 0 && continues_letter(text[end])) --end;
  return fmt::format("\"{}\"{}", text.substr(0, end), end < text.size() ? "..." : "");
}

/// In columns. A long name pushes only its own row to the right.
void print_aligned(std::vector<Row> rows) {
  constexpr std::size_t kWidest = 72;
  std::vector<std::size_t> widths(rows.front().size());
  for (Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = io::visible(row[i]);
      const std::size_t letters = row[i].size() - std::ranges::count_if(row[i], continues_letter);
      widths[i] = std::clamp(letters, widths[i], kWidest);
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

Row row_of_member(const Member& member) {
  Row row{member.name, member.dtype, to_string(member.shape)};
  Statistics statistics;
  if (member.kind == Member::Kind::unset) {
    row.back() = "";
    statistics.append_to(row, false, {"no value yet"});
  } else if (member.kind == Member::Kind::text) {
    statistics.append_to(row, false, {member.texts.empty() ? "" : quoted_start(member.texts[0])});
  } else if (is_floating(member.numbers.dtype())) {
    for_each_element<double>(member.numbers, [&](double value) { statistics.add(value); });
    statistics.append_to(row, false);
  } else {
    for_each_element<std::int64_t>(member.numbers,
                                   [&](std::int64_t value) { statistics.add(value); });
    statistics.append_to(row, true);
  }
  return row;
}

void summarize_members(const Contents& contents) {
  std::vector<Row> rows{{"name", "dtype", "shape", "min", "max", "mean", "std", ""}};
  std::int64_t numbers = 0;
  for (const Member& member : contents.members) {
    rows.push_back(row_of_member(member));
    if (member.kind == Member::Kind::numbers) numbers += member.numbers.size();
  }
  if (!contents.has_names) {
    for (Row& row : rows) row.erase(row.begin());
  }
  fmt::print("{}: {}, {}\n", contents.format, counted(std::ssize(contents.members), "array"),
             counted(numbers, "number"));
  if (!contents.members.empty()) print_aligned(std::move(rows));
  for (const auto& [key, text] : contents.metadata) {
    fmt::print("metadata {}: {}\n", io::visible(key), io::visible(quoted_start(text)));
  }
  for (const std::string& name : contents.other_files) {
    fmt::print("not an array: {}\n", io::visible(name));
  }
}

Row row_of_column(const Table& table, std::int64_t column) {
  Statistics statistics;
  std::int64_t missing = 0;
  std::int64_t texts = 0;
  std::set<std::string_view> distinct;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const TableCell cell = table.cell(row, column);
    if (cell.kind == CellKind::missing) ++missing;
    if (cell.kind == CellKind::number) statistics.add(cell.number);
    if (cell.kind != CellKind::text) continue;
    ++texts;
    distinct.insert(cell.text);
  }
  const bool has_numbers = missing + texts < table.rows();
  const char* with_text = has_numbers ? "mixed" : "text";
  Row row{table.names()[column], texts > 0 ? with_text : "number"};
  Row remarks;
  if (texts > 0) {
    remarks.push_back(fmt::format("{} such as {}", counted(std::ssize(distinct), "distinct text"),
                                  quoted_start(*distinct.begin())));
  }
  if (missing > 0) remarks.push_back(fmt::format("{} missing", missing));
  statistics.append_to(row, false, remarks);
  return row;
}

void summarize_table(const Table& table) {
  fmt::print(
      "table: {}, {}, delimiter {}, decimal '{}', {} header\n", counted(table.rows(), "row"),
      counted(table.columns(), "column"),
      table.delimiter() == '\t' ? "tab" : io::visible(fmt::format("'{}'", table.delimiter())),
      table.decimal(), table.header().empty() ? "no" : "with a");
  std::vector<Row> rows{{"column", "kind", "min", "max", "mean", "std", ""}};
  for (std::int64_t column = 0; column < table.columns(); ++column) {
    rows.push_back(row_of_column(table, column));
  }
  print_aligned(std::move(rows));
}

}  // namespace

Notes print_summary(const std::string& path, const TableOptions& options) {
  const Contents contents = read_contents({"inspect", path}, options);
  if (!contents.table) {
    summarize_members(contents);
    return {};
  }
  summarize_table(*contents.table);
  return contents.table->notes();
}

}  // namespace catena::command
