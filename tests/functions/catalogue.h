#pragma once

#include <cstdint>
#include <ostream>
#include <vector>

#include "support/functions.h"

namespace catena::test {

/// One way to call a differentiable function. Every test in catalogue_test.cpp runs on every row.
struct Entry {
  const char* name;
  /// Of the inputs. kBatch stands for a length that the tests vary, down to 0.
  std::vector<Shape> shapes;
  CheckedFunction function;
  /// The range of the inputs' values.
  double low = -2;
  double high = 2;

  Arrays inputs(Dtype dtype = float64, std::int64_t batch = 2) const;
};

inline constexpr std::int64_t kBatch = -1;

inline void PrintTo(const Entry& entry, std::ostream* out) { *out << entry.name; }

using Entries = std::vector<Entry>;

/// Each file of catalogue/ ends with one of these, which lists its families of rows.
struct Rows {
  using Family = Entries (*)();
  Rows(std::initializer_list<Family> more);
};

Entries catalogue();

// For writing rows.

using In = const Variables&;
inline const Shape kRows{kBatch, 3};
inline const Shape kBlocks{kBatch, 3, 2};

/// Labels from -1 to `classes - 1`.
Array labels(const Shape& shape, int classes);
Shape without_classes(Shape shape);

}  // namespace catena::test
