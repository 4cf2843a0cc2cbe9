#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "catena/array/array.h"

namespace catena {

/// Python's `start:stop:step`.
struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// `slice()` is `:`, `slice(1)` is `1:`, `slice(0, 3)` is `0:3` and `slice({}, {}, -1)` is `::-1`.
inline Slice slice(std::optional<std::int64_t> start = {}, std::optional<std::int64_t> stop = {},
                   std::int64_t step = 1) {
  return {start, stop, step};
}

/// In an index, `newaxis` adds an axis of length 1, and `ellipsis` stands for all other axes.
struct NewAxis {};
struct Ellipsis {};
inline constexpr NewAxis newaxis;    // NOLINT(readability-identifier-naming): NumPy's
inline constexpr Ellipsis ellipsis;  // NOLINT(readability-identifier-naming): NumPy's

/// One item of an index: an integer, a slice, `newaxis`, `ellipsis`, an integer array or a mask.
class Index {
 public:
  /// What an index can hold.
  using Item = std::variant<std::int64_t, Slice, NewAxis, Ellipsis, Array>;

  template <std::integral T>
  requires(!std::same_as<T, bool>) Index(T position)
      : item_(std::in_range<std::int64_t>(+position) ? static_cast<std::int64_t>(position)
                                                     : INT64_MAX) {}
  Index(const Slice& range) : item_(range) {}
  Index(NewAxis tag) : item_(tag) {}
  Index(Ellipsis tag) : item_(tag) {}
  Index(Array positions) : item_(std::move(positions)) {}

  /// What it holds.
  const Item& item() const { return item_; }

 private:
  Item item_;
};

/// `x[indices]`, for a list that is made at run time.
Array get_item(const Array& x, const std::vector<Index>& indices);

/// `out[..., i, ...] = x[..., indices[..., i, ...], ...]`. The other axes of `indices` have x's
/// lengths or 1. Throws IndexError.
Array take_along_axis(const Array& x, const Array& indices, Axis axis);

/// For each axis, the int64 positions of the elements that are not zero, in row-major order.
Arrays nonzero(const Array& x);

}  // namespace catena
