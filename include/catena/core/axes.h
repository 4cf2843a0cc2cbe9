#pragma once

#include <climits>
#include <concepts>
#include <initializer_list>
#include <span>
#include <utility>

#include "catena/core/shape.h"

namespace catena {

/// One axis, counted from the end if negative. Only integers convert to it.
class Axis {
 public:
  template <std::integral T>
  requires(!std::same_as<T, bool>) constexpr Axis(T axis)
      : axis_(std::in_range<int>(axis) ? static_cast<int>(axis) : INT_MAX) {}

  /// The axis as it was given.
  constexpr int value() const { return axis_; }

 private:
  int axis_;
};

/// One axis, a list of axes, or by default all of them: `1`, `{0, -1}`, `all_axes`.
class Axes {
 public:
  Axes() = default;
  template <std::convertible_to<Axis> T>
  Axes(T axis) : Axes({Axis(axis)}) {}
  Axes(std::initializer_list<Axis> axes) : is_all_(false) {
    for (const Axis axis : axes) list_.push_back(axis.value());
  }
  /// An empty span means no axis at all.
  explicit Axes(std::span<const int> axes) : is_all_(false) {
    for (const int axis : axes) list_.push_back(axis);
  }

  /// Whether it stands for every axis.
  bool is_all() const { return is_all_; }
  /// The axes as they were given; empty if `is_all()`.
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool is_all_ = true;
};

/// Every axis, however many there are.
inline constexpr Axes all_axes{};  // NOLINT(readability-identifier-naming): reads as a keyword

}  // namespace catena
