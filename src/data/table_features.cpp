#include <algorithm>
#include <cmath>
#include <set>

#include "catena/array/creation.h"
#include "catena/data/table_encoders.h"
#include "data/table_column.h"
#include "data/table_json.h"
#include "data/table_numbers.h"
#include "data/table_survey.h"
#include "data/table_text.h"

namespace catena {
namespace {

constexpr const char* kOrCategorical =
    ", or name the column in the option categorical (--categorical) or ignore (--ignore)";
/// In standard deviations. It keeps a wild value finite in every dtype.
constexpr long double kFarthestFeature = 1e4;

struct ColumnMoments {
  double mean = 0;
  double deviation = 0;
  std::int64_t count = 0;
};

/// Of the finite numbers. A long double holds the square of any of them.
ColumnMoments column_moments(const Table& table, std::int64_t column) {
  long double mean = 0;
  long double squares = 0;
  std::int64_t count = 0;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    const double value = table.cell(row, column).number;
    if (!std::isfinite(value)) continue;
    const long double before = value - mean;
    mean += before / ++count;
    squares += before * (value - mean);
  }
  const long double deviation = count == 0 ? 0 : std::sqrt(squares / count);
  return {static_cast<double>(mean), static_cast<double>(deviation), count};
}

std::set<std::int64_t> columns_named(const Table& table, const std::vector<std::string>& names) {
  std::set<std::int64_t> columns;
  for (const std::string& name : names) columns.insert(table.index(name));
  return columns;
}

/// "a", "b" and 7 more
std::string shown_columns(const std::vector<std::string>& names) {
  constexpr std::size_t kMostShown = 12;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), kMostShown); ++i) {
    list += (i == 0 ? "" : ", ") + tables::shown(names[i]);
  }
  if (names.size() > kMostShown) list += fmt::format(" and {} more", names.size() - kMostShown);
  return list;
}

}  // namespace

bool is_numeric(const Table& table, const std::string& column) {
  const std::int64_t index = table.index(column);
  const tables::ColumnSurvey survey(table, index);
  if (survey.is_numeric && survey.first_word) {
    tables::refuse_text_cell("is_numeric", table, *survey.first_word, index);
  }
  return survey.is_numeric;
}

FeatureEncoder::FeatureEncoder(const Table& training, const FeatureOptions& options) {
  const auto ignored = columns_named(training, options.ignore);
  const auto categorical = columns_named(training, options.categorical);
  const auto numeric = columns_named(training, options.numeric);
  // By what became of them.
  std::map<std::string, std::vector<std::string>> remarks;

  for (std::int64_t column = 0; column < training.columns(); ++column) {
    if (ignored.contains(column)) continue;
    const std::string& name = training.names()[column];
    const tables::ColumnSurvey survey(training, column);
    const bool is_chosen = categorical.contains(column) || numeric.contains(column);
    const bool is_alone = std::ssize(ignored) + 1 == training.columns() && survey.is_numeric;
    if (survey.identifies_rows && !is_chosen && !is_alone) {
      remarks
          ["left out as ids or free text, unless the option numeric (--numeric) or categorical "
           "(--categorical) names them"]
              .push_back(name);
      continue;
    }

    Feature feature{Categories(name, {})};
    bool varies = false;
    if (is_chosen ? numeric.contains(column)
                  : survey.is_numeric && (!survey.is_named_as_id || is_alone)) {
      if (survey.first_word) {
        tables::refuse_text_cell("FeatureEncoder", training, *survey.first_word, column,
                                 kOrCategorical);
      }
      const ColumnMoments moments = column_moments(training, column);
      feature.mean = moments.mean;
      feature.deviation = moments.deviation > 0 ? moments.deviation : 1;
      feature.flags_missing = moments.count < training.rows();
      varies = moments.deviation > 0 || (moments.count > 0 && feature.flags_missing);
      if (varies && feature.flags_missing) {
        remarks["missing or infinite numbers become the mean, with a flag"].push_back(name);
      }
    } else {
      feature.categories =
          Categories(training, name, {options.max_categories, options.merge_spellings});
      feature.flags_missing = survey.present() < training.rows();
      varies = survey.distinct > 1 || (survey.distinct == 1 && feature.flags_missing);
      const std::string capped =
          fmt::format("taken as categories, the {} most frequent of each", options.max_categories);
      if (varies) {
        remarks[survey.distinct > options.max_categories ? capped : "taken as categories"]
            .push_back(name);
      }
      std::ranges::copy(feature.categories.notes(), std::back_inserter(notes_));
    }
    if (varies) {
      features_.push_back(std::move(feature));
    } else {
      remarks["left out as empty or constant"].push_back(name);
    }
  }

  std::string all;
  for (const auto& [remark, names] : remarks) {
    notes_.push_back(remark + ": " + shown_columns(names));
    all += "; " + notes_.back();
  }
  if (features_.empty()) {
    fail<ValueError>(tables::error_prefix("FeatureEncoder", training),
                     "no column is left to learn from{}", all);
  }
}

std::int64_t FeatureEncoder::Feature::size() const {
  return std::max<std::int64_t>(categories.size(), 1) + (flags_missing ? 1 : 0);
}

std::int64_t FeatureEncoder::size() const {
  std::int64_t size = 0;
  for (const Feature& feature : features_) size += feature.size();
  return size;
}

std::vector<std::string> FeatureEncoder::columns() const {
  std::vector<std::string> names;
  names.reserve(features_.size());
  for (const Feature& feature : features_) names.push_back(feature.categories.column());
  return names;
}

Array FeatureEncoder::encode(const Table& table) const {
  std::vector<std::int64_t> places;
  for (const std::string& name : columns()) places.push_back(table.index(name));
  const auto fill = [&](auto* out) {
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      for (std::size_t i = 0; i < features_.size(); ++i) {
        const Feature& feature = features_[i];
        const TableCell cell = table.cell(row, places[i]);
        bool is_missing = cell.kind == CellKind::missing;
        if (feature.categories.size() > 0) {
          if (const int id = feature.categories.id(cell); id >= 0) out[id] = 1;
        } else if (std::isfinite(cell.number)) {
          const long double offset = static_cast<long double>(cell.number) - feature.mean;
          *out = std::clamp(offset / feature.deviation, -kFarthestFeature, kFarthestFeature);
        } else if (cell.kind == CellKind::text && !tables::means_missing_number(cell.text)) {
          tables::refuse_text_cell("FeatureEncoder::encode", table, row, places[i], kOrCategorical);
        } else {
          is_missing = true;
        }
        out += feature.size();
        if (feature.flags_missing && is_missing) out[-1] = 1;
      }
    }
  };
  const bool is_wide = config().dtype == float64;
  const Array values = zeros({table.rows(), size()}, is_wide ? float64 : float32, Device());
  is_wide ? fill(values.mutable_data<double>()) : fill(values.mutable_data<float>());
  return values.astype(config().dtype).to(config().device);
}

std::vector<std::string> FeatureEncoder::surprises(const Table& table) const {
  constexpr double kFar = 20;
  std::vector<std::string> notes;
  for (const Feature& feature : features_) {
    const std::int64_t column = table.index(feature.categories.column());
    const bool has_names = feature.categories.size() > 0;
    std::int64_t count = 0;
    std::int64_t first = 0;
    for (std::int64_t row = 0; row < table.rows(); ++row) {
      const TableCell cell = table.cell(row, column);
      const bool is_odd = has_names
                              ? cell.kind != CellKind::missing && feature.categories.id(cell) < 0
                              : std::abs(cell.number - feature.mean) > kFar * feature.deviation;
      if (is_odd && count++ == 0) first = row;
    }
    if (count == 0) continue;
    notes.push_back(
        fmt::format("values of column {} that {}: {}, such as {} on line {}",
                    tables::shown(feature.categories.column()),
                    has_names ? "the model does not know" : "are far from those in training", count,
                    tables::shown(table.cell(first, column).text), table.line(first)));
  }
  return notes;
}

void FeatureEncoder::serialize(Serializer& state) {
  const auto write = [this] {
    auto saved = nlohmann::json::array();
    for (const Feature& feature : features_) {
      saved.push_back({{"column", feature.categories.column()},
                       {"names", feature.categories.names()},
                       {"mean", feature.mean},
                       {"deviation", feature.deviation},
                       {"flags_missing", feature.flags_missing}});
    }
    return saved;
  };
  const auto read = [](const nlohmann::json& saved) {
    FeatureEncoder encoder;
    for (const nlohmann::json& entry : saved) {
      encoder.features_.push_back({Categories(entry.at("column").get<std::string>(),
                                              entry.at("names").get<std::vector<std::string>>()),
                                   entry.at("mean").get<double>(),
                                   entry.at("deviation").get<double>(),
                                   entry.at("flags_missing").get<bool>()});
      if (encoder.features_.back().deviation <= 0) {
        fail<ValueError>("FeatureEncoder", "a saved deviation is not positive");
      }
    }
    return encoder;
  };
  tables::serialize_as_json<FeatureEncoder>(state, "features", *this, write, read);
}

}  // namespace catena
