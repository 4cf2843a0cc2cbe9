#pragma once

#include <cstdint>
#include <functional>

#include "catena/array/array.h"

namespace catena {

/// A loss at some distance along a line.
struct LinePoint {
  double step = 0;
  double loss = 0;
  /// The derivative along the line.
  double slope = 0;
  Array gradient = {};
};

struct LineSearchLimits {
  /// How many points it may try after the first.
  std::int64_t trials;
  /// Steps that differ by less are the same.
  double resolution;
};

/// Finds a point that meets the strong Wolfe conditions, or else the lowest that it saw, which may
/// be `origin`. The slope there is negative. A point that is not finite counts as too far.
/// See Nocedal and Wright, Numerical Optimization, algorithms 3.5 and 3.6.
LinePoint strong_wolfe_search(const std::function<LinePoint(double step)>& evaluate,
                              const LinePoint& origin, double first_step, LineSearchLimits limits);

}  // namespace catena
