#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

namespace catena {

/// The most axes that an array can have.
inline constexpr int kMaxDims = 8;

/// The lengths of an array's axes, held inline. More than kMaxDims throw ShapeError.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<std::int64_t> lengths)
      : Shape(std::span(lengths.begin(), lengths.size())) {}
  explicit Shape(std::span<const std::int64_t> lengths) {
    for (const std::int64_t length : lengths) push_back(length);
  }

  /// The number of axes.
  int ndim() const { return static_cast<int>(ndim_); }

  /// The length of an axis from 0 to ndim() - 1, unchecked.
  std::int64_t operator[](int axis) const { return lengths_[static_cast<std::size_t>(axis)]; }
  std::int64_t& operator[](int axis) { return lengths_[static_cast<std::size_t>(axis)]; }

  /// The length of an axis, counted from the end if negative. Throws AxisError.
  std::int64_t at(int axis) const;

  /// The lengths as a range.
  const std::int64_t* begin() const { return lengths_.data(); }
  const std::int64_t* end() const { return lengths_.data() + ndim_; }

  /// Add or remove an axis. One more than `kMaxDims` throws ShapeError.
  void push_back(std::int64_t length) {
    if (ndim_ == kMaxDims) throw_too_many_axes();
    lengths_[static_cast<std::size_t>(ndim_++)] = length;
  }
  void insert(int axis, std::int64_t length);
  void erase(int axis);

  /// The number of elements. Throws ShapeError for a negative length or past 2^59 elements.
  std::int64_t elements() const;

  /// Whether the lengths are the same.
  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.ndim_ != b.ndim_) return false;
    for (int axis = 0; axis < a.ndim_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] static void throw_too_many_axes();

  std::int64_t ndim_ = 0;
  std::array<std::int64_t, kMaxDims> lengths_{};
};

/// The step along each axis, in elements. A step may be zero or negative.
using Strides = Shape;

/// As NumPy prints it: "(2, 3)", "(4,)", "()".
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace catena
