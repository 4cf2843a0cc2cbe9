#pragma once

#include <cstdint>
#include <optional>

#include "catena/data/table.h"

// What a column looks like.
namespace catena::tables {

struct ColumnSurvey {
  ColumnSurvey(const Table& table, std::int64_t column);

  std::int64_t present() const { return numbers + words; }

  std::int64_t numbers = 0;
  std::int64_t words = 0;
  std::int64_t distinct = 0;
  /// Whether it holds numbers, but for any stray words or units.
  bool is_numeric = false;
  /// The row of the first word.
  std::optional<std::int64_t> first_word;
  /// Whether its name calls its values ids, which are then no quantities.
  bool is_named_as_id = false;
  /// Whether it tells the rows apart and no more: an index, a key, a name, free text.
  bool identifies_rows = false;
};

}  // namespace catena::tables
