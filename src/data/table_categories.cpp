#include <algorithm>
#include <cmath>
#include <tuple>

#include "catena/array/creation.h"
#include "catena/data/table_encoders.h"
#include "data/table_json.h"
#include "data/table_numbers.h"
#include "data/table_text.h"

namespace catena {
namespace {

/// A number keeps its leading zeros, but loses the marks that depend on the file.
std::string category_name(const TableCell& cell) {
  const std::string_view text = tables::trimmed(cell.text);
  if (cell.kind == CellKind::number &&
      text.find_first_not_of("+-0123456789") != std::string_view::npos) {
    return fmt::format("{}", cell.number);
  }
  return std::string(text);
}

std::string exact_category_key(const std::string& name) {
  const auto number = tables::parse_number(name, '.');
  // Longer codes would share a double.
  return number && std::abs(number->value) < 0x1p53 ? fmt::format("{}", number->value + 0.0) : name;
}

std::string loose_category_key(const std::string& name) {
  std::string key = tables::folded(exact_category_key(name));
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

struct CountedName {
  std::string name;
  std::int64_t count = 0;
};

/// The most frequent first.
void sort_by_count(std::vector<CountedName>& names) {
  std::ranges::sort(names, [](const CountedName& a, const CountedName& b) {
    return std::tie(b.count, a.name) < std::tie(a.count, b.name);
  });
}

std::vector<std::string> category_names(const Table& table, std::int64_t column,
                                        const CategoriesOptions& options) {
  if (options.max_categories < 1) {
    fail<ValueError>("Categories", "max_categories is {}, not 1 or more", options.max_categories);
  }
  std::map<std::string, std::int64_t> counts;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const TableCell cell = table.cell(row, column);
    if (cell.kind != CellKind::missing) ++counts[category_name(cell)];
  }
  std::vector<CountedName> spellings;
  spellings.reserve(counts.size());
  for (const auto& [name, count] : counts) spellings.push_back({name, count});
  sort_by_count(spellings);

  // Each value goes by its most frequent spelling.
  std::vector<CountedName> values;
  std::map<std::string, std::size_t> places;
  const auto key_of = options.merge_spellings ? loose_category_key : exact_category_key;
  for (const auto& [name, count] : spellings) {
    const auto [place, is_new] = places.try_emplace(key_of(name), values.size());
    if (is_new) values.push_back({name, 0});
    values[place->second].count += count;
  }
  sort_by_count(values);
  values.resize(std::min(std::ssize(values), options.max_categories));

  std::vector<std::tuple<bool, double, std::string>> order;
  for (const CountedName& value : values) {
    const auto number = tables::parse_number(value.name, '.');
    order.emplace_back(!number, number ? number->value : 0, value.name);
  }
  std::ranges::sort(order);
  std::vector<std::string> names;
  names.reserve(order.size());
  for (const auto& entry : order) names.push_back(std::get<2>(entry));
  return names;
}

}  // namespace

Categories::Categories(const Table& table, const std::string& column,
                       const CategoriesOptions& options)
    : Categories(table.names()[table.index(column)],
                 category_names(table, table.index(column), options)) {
  // Versions and codes, such as 1.1 and 1.10, may be meant to differ.
  const std::int64_t index = table.index(column);
  std::map<double, std::string_view> spellings;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const TableCell cell = table.cell(row, index);
    if (cell.kind != CellKind::number || std::abs(cell.number) >= 0x1p53) continue;
    const std::string_view text = tables::trimmed(cell.text);
    const std::string_view first = spellings.try_emplace(cell.number, text).first->second;
    if (first == text) continue;
    notes_.push_back(fmt::format("{} and {} in column {} are one number, and count as one value",
                                 tables::shown(first), tables::shown(text),
                                 tables::shown(column_)));
    break;
  }
}

Categories::Categories(std::string column, std::vector<std::string> names)
    : column_(std::move(column)), names_(std::move(names)) {
  for (int id = 0; id < size(); ++id) {
    exact_ids_.try_emplace(exact_category_key(names_[id]), id);
    const auto [other, is_new] = loose_ids_.try_emplace(loose_category_key(names_[id]), id);
    if (is_new) continue;
    if (notes_.empty()) {
      notes_.push_back(fmt::format(
          "{} and {} in column {} count as two values: the option merge_spellings "
          "(--merge-spellings) makes them one",
          tables::shown(names_[other->second]), tables::shown(names_[id]), tables::shown(column_)));
    }
    other->second = -1;
  }
}

int Categories::id(const TableCell& cell) const {
  if (cell.kind == CellKind::missing) return -1;
  const std::string name = category_name(cell);
  const auto exact = exact_ids_.find(exact_category_key(name));
  if (exact != exact_ids_.end()) return exact->second;
  const auto loose = loose_ids_.find(loose_category_key(name));
  return loose == loose_ids_.end() ? -1 : loose->second;
}

Array Categories::encode(const Table& table) const {
  const std::int64_t column = table.index(column_);
  std::vector<std::int32_t> ids(table.rows());
  for (std::int64_t row = 0; row < table.rows(); ++row) ids[row] = id(table.cell(row, column));
  return array(ids);
}

std::vector<std::string> Categories::decode(const Array& ids) const {
  if (!is_integer(ids.dtype())) {
    fail<DtypeError>("Categories::decode", "ids are integers, not {}", ids.dtype());
  }
  std::vector<std::string> names;
  for (const std::int64_t id : ids.to_vector<std::int64_t>()) {
    if (id < 0 || id >= size()) {
      fail<IndexError>("Categories::decode", "there is no id {} among {}", id, size());
    }
    names.push_back(names_[id]);
  }
  return names;
}

void Categories::serialize(Serializer& state) {
  tables::serialize_as_json<Categories>(
      state, "categories", *this,
      [this] {
        return nlohmann::json{{"column", column_}, {"names", names_}};
      },
      [](const nlohmann::json& saved) {
        return Categories(saved.at("column").get<std::string>(),
                          saved.at("names").get<std::vector<std::string>>());
      });
}

}  // namespace catena
