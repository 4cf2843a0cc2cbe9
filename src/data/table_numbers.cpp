#include "data/table_numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <string>

#include "data/table_text.h"

namespace catena::tables {
namespace {

using Spellings = std::initializer_list<std::string_view>;

/// Removes one of the spellings from the front of the text, and returns it.
std::string_view take_prefix(std::string_view& text, Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (!text.starts_with(spelling)) continue;
    text.remove_prefix(spelling.size());
    return spelling;
  }
  return {};
}

std::string_view take_suffix(std::string_view& text, Spellings spellings) {
  for (const std::string_view spelling : spellings) {
    if (!text.ends_with(spelling)) continue;
    text.remove_suffix(spelling.size());
    return spelling;
  }
  return {};
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

/// A number as C++ writes it.
std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (end != text.data() + text.size() || std::isnan(value)) return {};
  if (error == std::errc()) return value;
  const bool is_tiny =
      error == std::errc::result_out_of_range && text.find('-', 1) != std::string_view::npos;
  return is_tiny ? std::optional(0.0) : std::nullopt;
}

/// A number without sign or unit, whose digits may be in groups.
std::optional<double> parse_magnitude(std::string_view text, char decimal) {
  std::string plain(take_digits(text));
  const bool may_group = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  const std::string_view mark = take_prefix(
      text, {decimal == '.' ? "," : ".", " ", "\u00A0", "\u202F", "\u2009", "'", "\u2019"});
  for (bool more = !mark.empty(); more;) {
    const std::string_view group = take_digits(text);
    more = !take_prefix(text, {mark}).empty();
    const bool is_lakh = group.size() == 2 && more && mark == ",";
    if (!may_group || (group.size() != 3 && !is_lakh)) return {};
    plain += group;
  }
  if (text.starts_with(decimal)) {
    text.remove_prefix(1);
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && (!mark.empty() || text[0] == '.' || text[0] == '-')) return {};
  return parse_plain(plain.append(text));
}

bool is_among(std::string_view field, Spellings spellings) {
  field = trimmed(field);
  const auto same_letter = [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a + 32 : a) == b; };
  return std::ranges::any_of(spellings, [&](std::string_view spelling) {
    return std::ranges::equal(field, spelling, same_letter);
  });
}

}  // namespace

std::optional<WrittenNumber> parse_number(std::string_view field, char decimal) {
  field = trimmed(field);
  if (decimal == '.' || field.find('.') == std::string_view::npos) {
    if (const auto value = parse_plain(field)) return WrittenNumber{*value, {}};
  }
  std::string narrow;
  if (field.find('\xEF') != std::string_view::npos)
    field = narrow = folded(field);  // full-width digits

  const Spellings minus = {"-", "\u2212"};
  const Spellings units = {"$", "€", "£", "¥", "₹", "%"};
  int signs = 0;
  std::string_view unit = take_prefix(field, units);
  field = trimmed(field);
  if (field.starts_with('(') && field.ends_with(')')) {
    field = field.substr(1, field.size() - 2);
    ++signs;
  }
  if (take_prefix(field, {"+"}).empty() && !take_prefix(field, minus).empty()) ++signs;
  if (unit.empty()) unit = take_prefix(field, units);
  if (unit.empty()) unit = take_suffix(field, units);
  take_suffix(field, {"\u202F"});
  field = trimmed(field);
  if (!take_suffix(field, minus).empty()) ++signs;

  const auto magnitude = parse_magnitude(field, decimal);
  if (!magnitude || signs > 1) return {};
  return WrittenNumber{(signs == 1 ? -*magnitude : *magnitude) / (unit == "%" ? 100 : 1), unit};
}

Reading reading_of(std::string_view field) {
  const auto point = parse_number(field, '.');
  const auto is_mark = [](char byte) { return byte == '.' || byte == ',' || byte == '\xEF'; };
  if (std::ranges::none_of(field, is_mark)) return point ? Reading::either : Reading::none;
  const auto comma = parse_number(field, ',');
  if (point && comma) return point->value == comma->value ? Reading::either : Reading::ambiguous;
  return point ? Reading::point : comma ? Reading::comma : Reading::none;
}

std::string integer_digits(const TableCell& cell) {
  if (cell.kind != CellKind::number) return {};
  std::string text(cell.text);
  std::erase_if(text, [](char letter) {
    return std::string_view(",.' \t").find(letter) != std::string_view::npos;
  });
  // If one of those was a decimal mark, the number has changed.
  if (std::strtod(text.c_str(), nullptr) != cell.number ||
      (cell.number == 0 && cell.text.find_first_of(",.") != std::string_view::npos)) {
    return {};
  }
  std::string_view digits = text;
  digits.remove_prefix(std::min(digits.find_first_not_of(" \t+-0"), digits.size()));
  if (digits.find_first_not_of("0123456789") != std::string_view::npos) return {};
  if (digits.empty()) return "0";
  return (cell.number < 0 ? "-" : "") + std::string(digits);
}

bool means_missing(std::string_view field) {
  field = trimmed(field);
  // "Na" is sodium and "Nan" a name.
  static constexpr std::array<std::string_view, 20> kSpellings = {
      "",    "NA",      "N/A",     "n/a",   "NaN",   "nan",    "-nan",   "NULL", "null", "<NA>",
      "\\N", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#N/A", "#NV",  "NaT"};
  return std::ranges::find(kSpellings, field) != kSpellings.end();
}

bool means_missing_number(std::string_view field) {
  return means_missing(field) || is_among(field, {"na", "n/a", "n.a.", "nan", "null", "none",
                                                  "missing", "?", ".", "..", "-", "--", "–", "—"});
}

}  // namespace catena::tables
