#include "data/table_survey.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <unordered_set>

#include "data/table_numbers.h"
#include "data/table_text.h"

namespace catena::tables {
namespace {

/// With fewer rows, any column's values may all differ.
constexpr std::int64_t kFewestToIdentify = 10;

bool names_an_id(const std::string& name) {
  const std::string key = folded(name);
  const auto whole_names = {"id", "index", "idx", "rowid", "rownames",
                            "#",  "no",    "no.", "nr",    "uuid"};
  if (key.empty() || std::ranges::find(whole_names, key) != whole_names.end()) return true;
  if (key.starts_with("unnamed: ") || key.starts_with("id_")) return true;
  if (!key.ends_with("id") || name.size() < 3) return false;
  // "user_id" and "PassengerId", but not "acid" or "ACID".
  const char before = name[name.size() - 3];
  const bool is_camel_case = before >= 'a' && before <= 'z' && name[name.size() - 2] == 'I';
  return is_camel_case || std::string_view("_ .-").find(before) != std::string_view::npos;
}

/// Whether all are like "3.5 cm", with one unit.
bool share_a_unit(const std::unordered_set<std::string_view>& texts) {
  std::unordered_set<std::string_view> units;
  for (const std::string_view text : texts) {
    const std::size_t end = text.find_first_not_of("+-0123456789.,");
    if (end == std::string_view::npos || !is_number(text.substr(0, end))) return false;
    units.insert(trimmed(text.substr(end)));
  }
  return units.size() == 1 && texts.size() > 1;
}

}  // namespace

ColumnSurvey::ColumnSurvey(const Table& table, std::int64_t column) {
  std::unordered_set<double> values;
  std::unordered_set<std::string_view> texts;
  bool all_whole = true;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const TableCell cell = table.cell(row, column);
    if (cell.kind == CellKind::number) {
      ++numbers;
      values.insert(cell.number);
      all_whole &= cell.number == std::trunc(cell.number);
    } else if (cell.kind == CellKind::text) {
      if (words++ == 0) first_word = row;
      texts.insert(cell.text);
    }
  }
  distinct = std::ssize(values) + std::ssize(texts);

  // "0, 1, 2, 3+" are categories, and so are codes of which many have letters.
  const bool has_few_values = distinct <= 10 && present() >= 5 * distinct;
  const bool words_are_stray = numbers > words && (texts.size() == 1 || 10 * words <= present());
  is_numeric = words == 0 || (!has_few_values && (words_are_stray || share_a_unit(texts)));

  is_named_as_id =
      !table.header().empty() && names_an_id(table.header()[column]) && (all_whole || !is_numeric);
  const bool mostly_differ = 10 * distinct > 9 * present();
  // A first column that counts the rows, some of which may have been taken out.
  const bool counts_rows = column == 0 && words == 0 && all_whole && distinct == table.rows() &&
                           std::ranges::all_of(values, [&](double value) {
                             return value >= 0 && value <= 1.5 * table.rows();
                           });
  identifies_rows =
      mostly_differ &&
      (is_named_as_id || (present() >= kFewestToIdentify && (!is_numeric || counts_rows)));
}

}  // namespace catena::tables
