#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "catena/data/table.h"

// From tables to arrays. An encoder is fitted on one table, encodes any other that has its columns,
// and goes into a Snapshot beside the model.
namespace catena {

class Serializer;

/// Whether a column holds numbers rather than categories. Throws ValueError, with the line, for a
/// column of numbers with a few stray words, or with a unit as in "3 cm".
bool is_numeric(const Table& table, const std::string& column);

struct CategoriesOptions {
  /// Keeps only so many, the most frequent.
  std::int64_t max_categories = INT32_MAX;
  /// Takes "Yes", "yes" and "YES." for one category (--merge-spellings).
  bool merge_spellings = false;
};

/// The values of a column, such as the labels, as ids from 0: numbers in order, then sorted text.
/// 1 and 1.0 are one value.
class Categories {
 public:
  /// None, until a Snapshot is loaded.
  Categories() = default;
  Categories(const Table& table, const std::string& column, const CategoriesOptions& options = {});

  /// The column's name, as its table spelled it.
  const std::string& column() const { return column_; }
  /// The name of each id.
  const std::vector<std::string>& names() const { return names_; }
  std::int64_t size() const { return std::ssize(names_); }
  /// Spellings that may be meant as one, in sentences to show to the user.
  const std::vector<std::string>& notes() const { return notes_; }

  /// The cell's id, or that of the only name that differs in spelling alone. Otherwise -1, which
  /// the losses ignore.
  int id(const TableCell& cell) const;
  /// The id in each row, as int32.
  Array encode(const Table& table) const;
  /// The names of the ids. Throws IndexError.
  std::vector<std::string> decode(const Array& ids) const;

  /// The column and the names.
  void serialize(Serializer& state);

 private:
  friend class FeatureEncoder;
  Categories(std::string column, std::vector<std::string> names);

  std::string column_;
  std::vector<std::string> names_;
  std::map<std::string, int> exact_ids_;
  std::map<std::string, int> loose_ids_;
  std::vector<std::string> notes_;
};

struct FeatureOptions {
  /// Columns to leave out, such as the label (--ignore).
  std::vector<std::string> ignore = {};
  /// Columns to take as categories, or as numbers, whatever they look like (--categorical,
  /// --numeric).
  std::vector<std::string> categorical = {};
  std::vector<std::string> numeric = {};
  /// As for Categories, in each column.
  std::int64_t max_categories = 64;
  bool merge_spellings = false;
};

/// Makes a vector of each row. Numbers are standardised, and a missing or infinite one becomes the
/// mean. Categories are one-hot, and a rare or unseen one is all zeros. A column that had gaps also
/// gets a flag for them. Columns that look like ids, or never vary, are left out.
class FeatureEncoder {
 public:
  /// No features, until a Snapshot is loaded.
  FeatureEncoder() = default;
  /// Give it the training rows only. Throws ValueError as `is_numeric` does, for an unknown name,
  /// and if no column is left.
  explicit FeatureEncoder(const Table& training, const FeatureOptions& options = {});

  /// The length of a vector.
  std::int64_t size() const;
  /// The names of the columns that it reads.
  std::vector<std::string> columns() const;
  /// What it made of the columns that are not plain numbers, in sentences to show to the user.
  const std::vector<std::string>& notes() const { return notes_; }

  /// (rows, size()), in the default dtype. Columns are found by name. Throws ValueError for one
  /// that is absent, and for text where it was fitted on numbers.
  Array encode(const Table& table) const;

  /// For each column whose values in this table are unlike those it was fitted on, a sentence to
  /// show to the user: unknown categories, or numbers over 20 standard deviations away.
  std::vector<std::string> surprises(const Table& table) const;

  /// All that was fitted.
  void serialize(Serializer& state);

 private:
  struct Feature {
    std::int64_t size() const;

    /// Without names for a column of numbers.
    Categories categories;
    double mean = 0;
    double deviation = 1;
    bool flags_missing = false;
  };

  std::vector<Feature> features_;
  std::vector<std::string> notes_;
};

}  // namespace catena
