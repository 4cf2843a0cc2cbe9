#include "data/table_layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "data/table_numbers.h"
#include "data/table_text.h"

namespace catena::tables {
namespace {

constexpr std::size_t kSampleLines = 200;

Rows sample_of(Rows rows) { return rows.first(std::min(rows.size(), kSampleLines)); }

bool is_word(std::string_view field) { return !is_number(field) && !means_missing_number(field); }
bool is_filled(std::string_view field) { return !trimmed(field).empty(); }

std::size_t count_fields(const Records& records, const Record& row, bool (*is)(std::string_view)) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < row.used; ++column) count += is(records.field(row, column));
  return count;
}

/// The number of fields that most lines have, and how many lines those are.
std::pair<std::size_t, std::size_t> usual_width(Rows rows) {
  std::map<std::size_t, std::size_t> lines;
  for (const Record& row : rows) lines[row.size] += row.last_line - row.line + 1;
  std::pair<std::size_t, std::size_t> best;
  for (const auto& entry : lines) {
    if (entry.second >= best.second) best = entry;
  }
  return best;
}

bool has_mostly_numbers(const Records& records, Rows rows, std::size_t column) {
  std::size_t numbers = 0;
  std::size_t words = 0;
  for (const Record& row : rows) {
    numbers += is_number(records.field(row, column));
    words += is_word(records.field(row, column));
  }
  return numbers > 2 * words;
}

/// How many words of the first row stand above columns of numbers.
std::size_t count_words_over_numbers(const Records& records, Rows rows) {
  std::size_t count = 0;
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    count += is_word(records.field(rows[0], column)) &&
             has_mostly_numbers(records, rows.subspan(1), column);
  }
  return count;
}

/// Whether the first row counts 0, 1, 2 as pandas does, or in years, above other kinds of values.
bool numbers_the_columns(const Records& records, Rows rows) {
  const auto whole = [](std::string_view field) {
    const bool is_whole =
        !field.empty() && field.find_first_not_of("0123456789") == std::string_view::npos;
    return is_whole && field.size() <= 6 ? std::stoi(std::string(field)) : -1;
  };
  int count = 0;
  int start = 0;
  bool differs_below = !is_filled(records.field(rows[0], 0));
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    const std::string_view name = records.field(rows[0], column);
    if (!is_number(name)) continue;
    if (count == 0) start = whole(name);
    if (whole(name) != start + count++) return false;
    differs_below |= rows.size() > 1 && std::ranges::all_of(rows.subspan(1), [&](const auto& row) {
                       const std::string_view field = records.field(row, column);
                       return is_word(field) || field.find_first_of(".,") != std::string_view::npos;
                     });
  }
  return count >= 2 && differs_below && (start == 0 || (start >= 1800 && start <= 2200));
}

/// Whether most fields of the first row come again in their columns, as categories do.
bool recurs_below(const Records& records, Rows rows) {
  std::size_t recurring = 0;
  for (std::size_t column = 0; column < rows[0].used; ++column) {
    recurring += std::ranges::any_of(rows.subspan(1), [&](const Record& row) {
      return records.field(row, column) == records.field(rows[0], column);
    });
  }
  return 2 * recurring > rows[0].used;
}

/// Numbers between spaces, as numpy.savetxt writes them.
bool is_spaced(std::string_view text, Splitting how) {
  const Records lines = split_records(text, how);
  if (lines.rows.empty()) return false;
  how.delimiter = ' ';
  const Records records = split_records(text, how);
  if (records.rows.empty()) return false;
  const Record& last = records.rows.back();
  // "1 234" is one number, unless the header and every other line split as it does.
  const auto splits_alike = [&](const Record& row) {
    return row.size == last.size || records.field(row, 0).starts_with('#');
  };
  if (is_number(lines.field(lines.rows.back(), 0)) &&
      !std::ranges::all_of(records.rows, splits_alike)) {
    return false;
  }
  const std::size_t numbers = count_fields(records, last, is_number);
  return last.size == usual_width(records.rows).first && last.size > 1 && numbers > 0 &&
         count_fields(records, last, is_word) == 0;
}

}  // namespace

char find_delimiter(std::string_view text, Splitting how) {
  how.most_lines = kSampleLines;
  char best = 0;
  std::pair<std::size_t, std::int64_t> best_score;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    how.delimiter = delimiter;
    const Records records = split_records(text, how);
    std::vector<Record> split;
    std::ranges::copy_if(records.rows, std::back_inserter(split),
                         [](const Record& row) { return row.size > 1; });
    const auto [width, lines] = usual_width(split);
    // A few values of a single column may hold the character.
    const bool is_stray = 2 * split.size() <= records.rows.size() && !split.empty() &&
                          records.rows.front().size == 1 &&
                          (split.size() == 1 || records.rows.back().size == 1);
    if (split.empty() || is_stray) continue;
    // Of two that fit, the wrong one cuts 1,5;2,5 into pieces that are no numbers.
    std::int64_t words = 0;
    for (const Record& row : Rows(split).subspan(1)) words += count_fields(records, row, is_word);
    if (const std::pair score(lines, -words); score > best_score) {
      best = delimiter;
      best_score = score;
    }
  }
  if (best != 0) return best;
  return is_spaced(text, how) ? ' ' : ',';
}

std::size_t count_title_rows(const Records& records, Rows rows) {
  rows = sample_of(rows);
  const auto is_comment = [&](const Record& row) { return records.field(row, 0).starts_with('#'); };
  const std::size_t width = usual_width(rows.subspan(rows.size() / 2)).first;
  std::size_t comments = 0;
  while (comments < rows.size() && is_comment(rows[comments]) && rows[comments].size != width) {
    ++comments;
  }
  std::size_t fullest = 0;
  for (const Record& row : rows.subspan(comments)) {
    fullest = std::max(fullest, count_fields(records, row, is_filled));
  }

  bool only_lone_cells = true;
  for (std::size_t first = comments; first < rows.size(); ++first) {
    const Record& row = rows[first];
    const std::size_t filled = count_fields(records, row, is_filled);
    const std::size_t words = count_fields(records, row, is_word);
    const bool is_lone_cell = filled == 1 && words == 1 && (fullest > 2 || row.used == 1);
    const bool is_sparse = words > 0 && (2 * filled <= fullest || row.size < width);
    if (fullest > 1 && (is_lone_cell || (is_sparse && fullest > 2) || row.used == 0)) {
      only_lone_cells &= is_lone_cell;
      continue;
    }
    // Without a header below them, fuller rows may be data with gaps.
    const bool is_below_title =
        count_words_over_numbers(records, rows.subspan(first)) > 0 ||
        (only_lone_cells && (fullest > 2 || count_fields(records, row, is_number) == 0));
    return is_below_title ? first : comments;
  }
  return comments;
}

bool starts_with_header(const Records& records, Rows rows) {
  rows = sample_of(rows);
  if (count_words_over_numbers(records, rows) > 0) return true;
  if (count_fields(records, rows[0], is_number) > 0) return numbers_the_columns(records, rows);
  return count_fields(records, rows[0], is_word) > 0 && !recurs_below(records, rows);
}

bool starts_with_units(const Records& records, Rows rows) {
  rows = sample_of(rows);
  if (rows.size() < 2 || rows[0].size < 2 || count_fields(records, rows[0], is_number) > 0) {
    return false;
  }
  const auto is_unit = [](std::string_view field) {
    return trimmed(field) == "-" || is_word(field);
  };
  return count_fields(records, rows[0], is_unit) > 0 &&
         count_fields(records, rows[0], is_word) == count_words_over_numbers(records, rows) &&
         count_fields(records, rows[1], is_number) > 0;
}

bool ends_with_total(const Records& records, Rows rows, char decimal) {
  if (rows.size() < 3) return false;
  const Record& last = rows.back();
  std::string name;
  for (std::size_t column = 0; column < last.used && name.empty(); ++column) {
    name = folded(records.field(last, column));
  }
  if (name.ends_with(':')) name.pop_back();
  const auto names = {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合計"};
  std::size_t numbers = 0;
  std::size_t totals = 0;
  for (std::size_t column = 0; column < last.used; ++column) {
    const auto total = parse_number(records.field(last, column), decimal);
    if (!total || total->value == 0) continue;
    double sum = 0;
    double largest = 0;
    for (const Record& row : rows.first(rows.size() - 1)) {
      const auto term = parse_number(records.field(row, column), decimal);
      sum += term ? term->value : 0;
      largest = std::max(largest, term ? std::abs(term->value) : 0);
    }
    ++numbers;
    // The terms may be shown rounded.
    if (std::abs(sum - total->value) > 1e-3 * std::abs(total->value)) continue;
    if (std::ranges::find(names, name) != names.end()) return true;
    totals += std::abs(sum) > 2 * largest ? 1 : 0;
  }
  // AutoSum leaves no word, so every number must be a total, of many rows and among others.
  constexpr std::size_t kFewestSummed = 8;
  return totals > 0 && totals == numbers && rows.size() > kFewestSummed && rows[0].size > 1 &&
         count_fields(records, last, is_word) == 0;
}

}  // namespace catena::tables
